import { join } from 'node:path';
import { formatTable } from '@tomokit/annotations';
import {
  type AneurysmCounts,
  type CheckedCase,
  type DatasetCheck,
  type DatasetOptions,
  type Problem,
  checkDataset,
} from '@tomokit/datasets/node';
import { checkOneChannel } from '@tomokit/datasets/node/internal';
import type { Picture } from '@tomokit/report';
import { renderCheckPage } from '@tomokit/report/internal';
import { openOwnFiles, writeFileAtomically } from '@tomokit/volume/node/internal';
import { filesOf, protectInputs } from './files.js';
import { type BackendOptions, type Listeners, countOf } from './listeners.js';
import { tasks } from './tasks/index.js';
import type { TaskName } from './tasks/names.js';
import { createTrainer } from './training/presets.js';
import type { Trainer, TrainerChoice } from './training/trainer.js';

/** The options of `check`. Cases are checked against the config that `train` would use. */
export interface CheckOptions
  extends TrainerChoice, Omit<DatasetOptions, keyof Listeners>, BackendOptions, Listeners {
  /** The task to check for. Default: each task that the data set has references for. */
  readonly task?: TaskName;
  /** Where `problems.csv`, `check.html` and an overlay of each case go. Without it, nothing is written. */
  readonly out?: string;
}

/** The problems of a data set, also as `lines` of text, and the path of `check.html` if it was written. */
export interface CheckResult extends DatasetCheck {
  readonly lines: string[];
  readonly page?: string;
}

type Overlay = Picture & { readonly case: string };

const [table, page] = ['problems.csv', 'check.html'];

const lineOf = ({ severity, case: name, message }: Problem): string =>
  [severity, name ?? [], message].flat().join(': ');

const countWith = (problems: readonly Problem[], kind: Problem['severity']): number =>
  problems.filter(({ severity }) => severity === kind).length;

function describeAneurysms(
  { casesWith, casesWithout, aneurysms, ignored }: AneurysmCounts,
  cases: number,
): string {
  const apart = ignored > 0 ? `, and ${ignored} treated or uncertain` : '';
  const unread = cases - casesWith - casesWithout;
  return `Aneurysms: ${aneurysms} in ${countOf(casesWith, 'case')}${apart}; ${countOf(casesWithout, 'case')} with none, ${unread} unread`;
}

function describeCheck({ layout, cases, columns, organs, aneurysms, problems }: DatasetCheck): string[] {
  const labelled = cases.filter(({ label }) => label).length;
  const references = [
    ...(aneurysms ? [describeAneurysms(aneurysms, cases.length)] : []),
    ...(columns.includes('label')
      ? [
          `Organs (${organs.join(', ')}): ${countOf(labelled, 'case')} labelled, ${cases.length - labelled} unread`,
        ]
      : []),
  ];
  const counts = (['error', 'warning'] as const).map((kind) => countOf(countWith(problems, kind), kind));
  return [
    `Layout: ${layout}, ${countOf(cases.length, 'case')}`,
    ...(columns.length > 0
      ? references
      : ['No case has an annotation or a label, so only scans were checked']),
    `Found ${counts.join(' and ')}`,
  ];
}

function reportFiles(result: DatasetCheck, overlays: readonly Overlay[]): Record<string, string> {
  const about = (name?: string) => result.problems.filter((problem) => problem.case === name);
  const cases = [...new Set(result.cases.map(({ name }) => name))]
    .map((name) => ({ name, own: about(name) }))
    .sort((a, b) => countWith(b.own, 'error') - countWith(a.own, 'error'))
    .map(({ name, own }) => ({
      name,
      problems: own.map(lineOf),
      pictures: overlays.filter((one) => one.case === name),
    }));
  return {
    [page]: renderCheckPage({ summary: [...describeCheck(result), ...about().map(lineOf)], cases }),
    [table]: formatTable(result.problems, ['case', 'severity', 'code', 'message']),
  };
}

/** A detector can be trained on CT angiograms, but a CT among MR scans is a mistake. */
function gradeModalities({ cases, problems }: DatasetCheck): Problem[] {
  const ofCt = problems.filter(({ code }) => code === 'wrong-modality');
  if (ofCt.length === cases.length) return problems;
  return problems.map((problem) => (ofCt.includes(problem) ? { ...problem, severity: 'error' } : problem));
}

/** The task for a case's labels. Unless the options say, one CT channel (or none named) means `organs`. */
function labelTask(
  { channelNames = ['CT'] }: CheckedCase['entry'],
  { task, preset }: CheckOptions,
): TaskName {
  const isOfOrgans =
    preset && preset !== 'default' ? preset !== 'nnunet' : /^CT[^,]*$/i.test(channelNames.join());
  return task ?? (isOfOrgans ? 'organs' : 'segmentation');
}

export async function checkCohort(dataset: string, options: CheckOptions): Promise<CheckResult> {
  const { out } = options;
  const own = out === undefined ? undefined : await openOwnFiles(out, { mark: page, isOurs: () => true });
  await own?.protect([table, page]);
  const overlays: Overlay[] = [];
  const trainers: Partial<Record<TaskName, Promise<Trainer>>> = {};
  const checks = (Object.keys(tasks) as TaskName[]).map(
    (task) =>
      async (checked: CheckedCase): Promise<Problem[]> => {
        if (!checked.columns.includes(tasks[task].column)) return [];
        if (task !== 'aneurysm' && task !== labelTask(checked.entry, options)) return [];
        const checking = await tasks[task].checking();
        const start = async () => (
          checking.usesBackend && (await options.startBackend?.()),
          createTrainer(task, options)
        );
        const { findings, caption, draw } = await checking.check(
          checked,
          tasks[task].isPlanned ? {} : (await (trainers[task] ??= start())).recipe,
        );
        const { entry, index } = checked;
        // The case's name may be a duplicate or unfit for a file name, so it is numbered and cleaned.
        const png = `overlays/${index + 1}-${entry.name.replace(/[^\w-]/g, '_').slice(0, 100)}-${task}.png`;
        if (out !== undefined) await writeFileAtomically(join(out, png), draw());
        overlays.push({ case: entry.name, caption, png });
        const unused = tasks[task].isPlanned || index > 0 ? [] : checkOneChannel([entry]);
        return [...findings, ...unused].map((one) =>
          checking.errorCodes.includes(one.code) ? { ...one, severity: 'error' } : one,
        );
      },
  );
  const checked = await checkDataset(dataset, {
    ...options,
    column: options.task && tasks[options.task].column,
    checks,
  });
  // An error in the config is thrown here, as it belongs to no single case.
  await Promise.all(Object.values(trainers));
  const isPlanned =
    checked.columns.includes('label') && labelTask(checked.cases[0], options) === 'segmentation';
  if (isPlanned && countWith(checked.problems, 'error') === 0)
    await createTrainer('segmentation', options, dataset);
  const result = { ...checked, problems: gradeModalities(checked) };
  const files = out === undefined ? [] : [join(out, page), join(out, table)];
  protectInputs([dataset, ...filesOf(result.cases)], files);
  await own?.write(reportFiles(result, overlays));
  return { ...result, lines: [...result.problems.map(lineOf), ...describeCheck(result)], page: files[0] };
}

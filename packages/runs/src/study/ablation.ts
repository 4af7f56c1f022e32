import { basename, join } from 'node:path';
import { formatTable } from '@tomokit/annotations';
import {
  type AblationDifference,
  type AblationRow,
  type Evaluation,
  ablationColumns,
  ablationDifferences,
  ablationRecords,
} from '@tomokit/experiments';
import { readStudyRecord } from '@tomokit/experiments/node/internal';
import { type ResultTable, measure, renderMethods } from '@tomokit/report';
import { probability } from '@tomokit/report/internal';
import { writeFolder } from '@tomokit/report/node/internal';
import { TomokitError } from '@tomokit/volume';
import { assertNoFailures } from '../failure.js';
import { filesOf } from '../files.js';
import type { Work } from '../jobs.js';
import { progressOf } from '../listeners.js';
import { protectResults, readTrainingLogs } from '../scoring/result-files.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import { measureCost, measureCosts } from './cost.js';
import { type Plan, type StudyOptions, type Variant, testCases } from './plan.js';
import type { Source } from './studying.js';
import { describeMixedRuns, describeSplit, gatherRuns, studyWork } from './work.js';

/** The options of `ablate`. */
export interface AblationOptions extends Omit<StudyOptions, 'from'> {
  /** The variants to train. Each is compared with the first. Default: the paper's. */
  readonly variants?: readonly string[];
  /** How many seeds each variant is trained with, from `seed` up. Default 1. */
  readonly seeds?: number;
  /** Other tools' predictions, as further rows. */
  readonly others?: readonly { readonly name: string; readonly folder: string }[];
}

/** The results of `ablate`. A variant that fails does not stop the others, so check `failures`. */
export interface AblationResult {
  /** The path of `report.html`, and the content of `ablation.json`. */
  readonly page: string;
  readonly summary: object;
  /** Sentences about the split and the seeds. */
  readonly design: string[];
  readonly tables: ResultTable[];
  readonly rows: AblationRow[];
  /** The reason why each unfinished job did not finish, by job name. */
  readonly failures: ReadonlyMap<string, string>;
}

function tablesOf(
  plan: Plan,
  note: string,
  rows: readonly AblationRow[],
  differences: readonly AblationDifference[],
): ResultTable[] {
  const columns = ablationColumns(rows);
  const main = {
    name: 'ablation',
    title: plan.seeds.length > 1 ? 'Variants: mean ± standard deviation over the seeds' : 'Variants',
    note,
    rows: [
      ['Model', 'Description', ...columns.map(({ heading }) => heading)],
      ...rows.map(({ name, description, runs }, i) => [
        name,
        runs.length > 0 ? description : `${description}: FAILED`,
        ...columns.map(({ digits, cells }) => {
          const { mean, deviation } = cells[i];
          return measure(mean, digits || Number(deviation > 0), deviation > 0 ? { deviation } : {});
        }),
      ]),
    ],
  };
  const paired = {
    name: 'differences',
    title: `Differences from ${rows[0].name}, paired by patient`,
    note: "The 95% intervals and Wilcoxon's p cover the choice of patients, not of seeds, and are not adjusted for the number of variants.",
    rows: [
      ['Model', 'Metric', 'Difference', 'p', 'Patients'],
      ...differences.map(({ variant, metric, difference, interval, pValue, patients }) => [
        ...[variant, metric, measure(difference, 3, { interval })],
        ...[probability(pValue), patients],
      ]),
    ],
  };
  return differences.length > 0 ? [main, paired] : [main];
}

/** Scores the test cases. The others are passed too, as they show which organs the data set labels. */
function scoreTestCases(plan: Plan, folder: string): Promise<Evaluation> {
  const tested = new Set(testCases(plan));
  const cases = plan.cases.map((entry) => ({
    ...entry,
    split: tested.has(entry) ? ('test' as const) : undefined,
  }));
  return tasks[plan.task].evaluate({ cases }, folder, {
    ...progressOf(plan.options, 'scoring'),
    split: 'test',
  });
}

/** Scores every variant on the same held-out cases, and writes the paper's table. */
async function gatherAblation(
  plan: Plan,
  { out, others = [] }: AblationOptions,
  runJobs: (jobs: readonly string[]) => Promise<void>,
): Promise<AblationResult> {
  const studying = await tasks[plan.task].studying();
  const failures = await gatherRuns(plan);
  const failed = plan.arms.filter(({ runs }) => runs.some(({ name }) => failures.has(name)));
  const arms = plan.arms.filter((arm) => !failed.some(({ variant }) => variant === arm.variant));
  const costs = studying.measureCost && (await measureCosts(plan, arms, runJobs, failures));
  const sources: Source[] = [
    ...arms.map((arm) => ({
      name: arm.variant.name,
      folder: arm.predictions,
      arm,
      cost: costs?.get(arm.variant.name),
    })),
    ...others,
  ];
  const evaluations: Evaluation[] = [];
  for (const { folder } of sources) evaluations.push(await scoreTestCases(plan, folder));
  const { note, figures } = await studying.figures(plan, sources, evaluations);
  const described = others.map(({ name, folder }) => ({
    name,
    description: `predictions in ${basename(folder)}`,
  }));
  const rows = [...plan.variants, ...described].map(({ name, description }) => ({
    name,
    description,
    runs: sources.flatMap((one, i) =>
      one.name === name ? { seed: one.arm?.seed, evaluation: evaluations[i], figures: figures[i] } : [],
    ),
  }));
  if (rows.every(({ runs }) => runs.length === 0)) assertNoFailures(failures);

  const [records, differences] = [ablationRecords(rows), ablationDifferences(rows)];
  const tables = tablesOf(plan, note, rows, differences);
  const design = [
    `${describeSplit(plan)}. Every variant has the same split and ${plan.seeds.length > 1 ? 'the seeds' : 'the seed'} ${plan.seeds.join(', ')}.`,
    ...(await describeMixedRuns(plan)),
  ];
  const notes = [...design, ...[...failures].map(([name, reason]) => `${name} did not finish: ${reason}`)];
  const methods = rows.flatMap(({ name, runs }) =>
    runs.slice(0, 1).map(({ evaluation }) => ({ name, evaluation })),
  );
  const firstRuns = arms.filter(({ seed }) => seed === plan.seeds[0]);
  const training = await readTrainingLogs(
    firstRuns.map(({ variant, runs }) => ({ name: variant.name, folder: runs[0].folder })),
  );
  const summary = {
    format: 'tomokit-ablation',
    version: 1,
    task: plan.task,
    notes: [...notes, note],
    rows: records,
    differences,
  };
  const shown = 'The figures show the first seed, and the training curves its first fold.';
  const files = {
    'ablation.json': `${JSON.stringify(summary, null, 2)}\n`,
    'ablation.csv': formatTable(records),
    ...renderMethods({ title: 'tomokit ablation', notes: [...notes, shown], tables, methods, training }),
  };
  const folder = { out, mark: 'ablation.json' };
  await protectResults(folder, Object.keys(files), [plan.dataset, ...filesOf(plan.cases)]);
  await writeFolder(folder, files);
  return { page: join(out, 'report.html'), summary, design, tables, rows, failures };
}

/** The variants that are asked for, in that order. */
export async function chooseVariants(task: TaskName, options: AblationOptions): Promise<Variant[]> {
  const plain = (await tasks[task].studying()).variants(options);
  const among = plain.map(({ name }) => name);
  const all = plain.map((one) => ({ ...one, choice: { ...one.choice, variant: { name: one.name, among } } }));
  const chosen = options.variants?.map((word) => {
    const variant = all.find(({ name }) => name.toLowerCase() === word.trim().toLowerCase());
    if (variant) return variant;
    throw new TomokitError('bad-argument', `there is no variant "${word}": choose from ${among.join(', ')}`);
  });
  // A study begun without validation also lacks SwinUNETR-V2, and must not start training it unasked.
  const earlier = await readStudyRecord(options.out);
  const leftOut = ['base', ...(earlier && !earlier.settings.validates ? ['swinunetr-v2'] : [])];
  return [...new Set(chosen ?? all.filter(({ name }) => !leftOut.includes(name)))];
}

export async function ablationWork(
  task: TaskName,
  dataset: string,
  options: AblationOptions,
): Promise<Work<AblationResult>> {
  const { seed = 0, seeds: count = 1, others = [] } = options;
  const variants = await chooseVariants(task, options);
  const twice = [...variants, ...others]
    .map(({ name }) => name)
    .find((name, i, names) => names.indexOf(name) < i);
  if (twice !== undefined)
    throw new TomokitError('bad-argument', `two rows would be named ${twice}: rename the --other`);
  const seeds = Array.from({ length: count }, (_, i) => seed + i);
  return studyWork(
    { command: 'ablate', task, dataset, variants, seeds, options },
    {
      async check(plan) {
        for (const { folder } of others) await scoreTestCases(plan, folder);
      },
      gather: (plan, runJobs) => gatherAblation(plan, options, runJobs),
      runOther: measureCost,
    },
  );
}

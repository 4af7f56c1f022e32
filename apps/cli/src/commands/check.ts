import { join } from 'node:path';
import { Command, Option } from '@commander-js/extra-typings';
import type { AneurysmCounts, DatasetCheck, Problem } from '@tomokit/datasets/node';
import { TomokitError } from '@tomokit/volume';
import { type Overlay, gradeModalities, pipelineChecks } from '../cohort/case-checks.js';
import {
  datasetHelp,
  datasetOptions,
  filesOf,
  labelsOption,
  resampleOption,
} from '../cohort/dataset-options.js';
import { configOption, fromOption, startPresetOption } from '../cohort/training-options.js';
import { protectInputs } from '@tomokit/runs/node/internal';
import { backendOption, example, jsonOption, taskNames, threadsOption } from '../options.js';
import { countOf, printResult } from '../output.js';
import { withProgress } from '../progress.js';
import { preferOption } from '../scan-options.js';

const [table, page] = ['problems.csv', 'check.html'];

const columnOf = { aneurysm: 'annotation', organs: 'label' } as const;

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

async function reportFiles(
  result: DatasetCheck,
  overlays: readonly Overlay[],
): Promise<Record<string, string>> {
  const { formatTable } = await import('@tomokit/annotations');
  const { renderCheckPage } = await import('@tomokit/report/internal');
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

export function checkCommand(): Command<[string]> {
  return new Command('check')
    .description('list every problem of a cohort, in one pass')
    .argument('<dataset>', datasetHelp)
    .option('--out <folder>', 'where problems.csv, check.html and an overlay of each case go')
    .addOption(
      new Option('--task <name>', 'what to check for (default: what the cohort has references for)').choices(
        taskNames,
      ),
    )
    .addOption(startPresetOption)
    .addOption(configOption)
    .addOption(fromOption)
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(preferOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit check cohort --out checked'))
    .action(async (dataset, options) => {
      const { checkDataset } = await import('@tomokit/datasets/node');
      const { out, task } = options;
      const { openOwnFiles } = await import('@tomokit/volume/node/internal');
      const files = out === undefined ? [] : [join(out, table), join(out, page)];
      const own = out === undefined ? undefined : await openOwnFiles(out, { mark: page, isOurs: () => true });
      await own?.protect([table, page]);
      const { checks, overlays, recipes } = pipelineChecks(options);
      const settings = {
        ...(await datasetOptions(options)),
        column: task && columnOf[task],
        checks,
      };
      const checked = await withProgress('checking', (progress) =>
        checkDataset(dataset, { ...settings, ...progress }),
      );
      // A fault of the settings is no case's.
      await Promise.all(Object.values(recipes));
      const result = { ...checked, problems: gradeModalities(checked) };
      const { layout, cases, organs, aneurysms, problems } = result;
      protectInputs([dataset, ...filesOf(cases)], files);
      await own?.write(await reportFiles(result, overlays));
      printResult(options, { layout, cases: cases.length, organs, aneurysms, problems, page: files[1] }, [
        ...problems.map(lineOf),
        ...describeCheck(result),
        files.length > 0 ? `Wrote ${files[1]}` : 'Add --out FOLDER for an overlay of each case.',
      ]);
      const errors = countWith(problems, 'error');
      if (errors > 0)
        throw new TomokitError('bad-input', `the cohort has ${countOf(errors, 'error')}`, { file: dataset });
    });
}

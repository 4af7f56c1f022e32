import { join } from 'node:path';
import type { AblationDifference, AblationRow } from '@tomokit/experiments';
import type { ResultTable } from '@tomokit/report';
import type { TaskOptions } from '@tomokit/volume';
import { filesOf } from '../cohort/dataset-options.js';
import { runFiles } from '../cohort/run-folder.js';
import { assertAllPredicted } from '../commands/evaluate.js';
import { alignColumns, printResult } from '../output.js';
import { readTrainingLogs, writeResults } from '../scoring/result-files.js';
import { assertNoFailures } from '../tasks/run.js';
import { type Other, scoreRows } from './ablation-rows.js';
import { type Cost, measureCosts } from './cost.js';
import { type Plan, casesNamed } from './plan.js';
import { describeMixedRuns, describeSplit, gatherRuns } from './work.js';

function noteOn(plan: Plan, costs?: ReadonlyMap<string, Cost>): string {
  const [{ validation, test }] = plan.folds;
  if (costs) {
    const backends = [...new Set([...costs.values()].map(({ backend }) => backend))].join('; ');
    return (
      'HD is the full Hausdorff distance; an organ that is missed or invented counts as the diagonal of the scan. ' +
      `Memory is the peak of a process that segments case ${casesNamed(plan, test)[0].name}, and time is that of the ` +
      `segmentation (${backends}). As in the paper, GFLOPs are the multiply-adds of the network in it.`
    );
  }
  return (
    `Dice and κ pool the voxels of 19 mm patches of the ${validation.length > 0 ? 'validation' : 'test'} cases: one on each ` +
    'aneurysm, and up to 200 negatives a scan. Sensitivity is the mean over the test cases, by the official rule. ' +
    'TP, FP, FN and TN count such patches of the test cases. Each threshold was set beforehand: 0.5, except for base.'
  );
}

async function tablesOf(
  plan: Plan,
  note: string,
  rows: readonly AblationRow[],
  differences: readonly AblationDifference[],
): Promise<ResultTable[]> {
  const { ablationColumns } = await import('@tomokit/experiments');
  const { measure } = await import('@tomokit/report');
  const { probability } = await import('@tomokit/report/internal');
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

function markdown([headings, ...rows]: readonly string[][]): string[] {
  const escaped = (row: readonly string[]) => row.map((cell) => cell.replaceAll('|', '\\|'));
  return alignColumns(
    [headings, headings.map(() => '---'), ...rows].map((row) => [
      ...escaped(row).map((cell) => `| ${cell}`),
      '|',
    ]),
  );
}

/** Scores every variant on the same held-out cases, and writes the paper's table. */
export async function gatherAblation(
  plan: Plan,
  others: readonly Other[],
  words: readonly string[],
  task: TaskOptions,
): Promise<void> {
  const { formatTable } = await import('@tomokit/annotations');
  const { ablationDifferences, ablationRecords } = await import('@tomokit/experiments');
  const { renderMethods } = await import('@tomokit/report');
  const { tableText } = await import('@tomokit/report/internal');
  const { out } = plan.options;
  const failures = await gatherRuns(plan);
  const failed = plan.arms.filter(({ runs }) => runs.some(({ name }) => failures.has(name)));
  const arms = plan.arms.filter((arm) => !failed.some(({ variant }) => variant === arm.variant));
  const costs = plan.task === 'organs' ? await measureCosts(plan, arms, words, failures) : undefined;
  const rows = await scoreRows(plan, arms, others, costs, task);
  const note = noteOn(plan, costs);
  if (rows.every(({ runs }) => runs.length === 0)) assertNoFailures(failures);

  const [records, differences] = [ablationRecords(rows), ablationDifferences(rows)];
  const tables = await tablesOf(plan, note, rows, differences);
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
    firstRuns.map(({ variant, runs }) => ({ name: variant.name, path: runFiles(runs[0].folder).metrics })),
  );
  const result = {
    format: 'tomokit-ablation',
    version: 1,
    task: plan.task,
    notes: [...notes, note],
    rows: records,
    differences,
  };
  const figures = 'The figures show the first seed, and the training curves its first fold.';
  await writeResults(
    { out, mark: 'ablation.json', inputs: [plan.dataset, ...filesOf(plan.cases)] },
    {
      'ablation.json': `${JSON.stringify(result, null, 2)}\n`,
      'ablation.csv': formatTable(records),
      ...renderMethods({ title: 'tomokit ablation', notes: [...notes, figures], tables, methods, training }),
    },
  );
  printResult(plan.options, result, [
    ...design,
    ...tables.flatMap((table) => ['', table.title, '', ...markdown(tableText(table)), '', table.note!]),
    `Wrote ${join(out, 'report.html')}`,
  ]);
  assertNoFailures(failures);
  assertAllPredicted(...rows.flatMap(({ runs }) => runs.map(({ evaluation }) => evaluation)));
}

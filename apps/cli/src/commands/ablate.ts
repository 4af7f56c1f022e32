import { Command, InvalidArgumentError } from '@commander-js/extra-typings';
import type { AblationOptions, AblationResult, TaskName } from '@tomokit/runs/node';
import { assertAllPredicted, assertNoFailures } from '@tomokit/runs/node/internal';
import { datasetHelp, withLabelNames } from '../dataset-options.js';
import { type JobChoice, runWork, wordsOf } from '../jobs.js';
import { example, taskArgument, wholeNumber } from '../options.js';
import { alignColumns, printResult } from '../output.js';
import { studyOptions } from '../study.js';

type Other = NonNullable<AblationOptions['others']>[number];

function addOther(text: string, earlier: Other[] = []): Other[] {
  const [, name, folder] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (folder === undefined) throw new InvalidArgumentError('Write it as in SwinUNETR=predictions/swin.');
  return [...earlier, { name, folder }];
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

async function show(
  { page, summary, design, tables, rows, failures }: AblationResult,
  options: { json?: boolean },
) {
  const { tableText } = await import('@tomokit/report/internal');
  printResult(options, summary, [
    ...design,
    ...tables.flatMap((table) => ['', table.title, '', ...markdown(tableText(table)), '', table.note!]),
    `Wrote ${page}`,
  ]);
  assertNoFailures(failures);
  assertAllPredicted(...rows.flatMap(({ runs }) => runs.map(({ evaluation }) => evaluation)));
}

export function ablateCommand(): Command<[TaskName, string]> {
  const command = new Command('ablate')
    .description("train a paper's variants on one split, and give its table; the same command resumes")
    .addArgument(taskArgument)
    .argument('<dataset>', datasetHelp)
    .requiredOption('--out <folder>', 'where the runs, ablation.csv, ablation.json and report.html go')
    .option(
      '--variants <list>',
      "as in Model0,Model3; the others are compared with the first (default: the paper's; segmentation: default,nnunet)",
    )
    .option(
      '--seeds <count>',
      'train each variant with this many seeds, from --seed up',
      wholeNumber(1, 100),
      1,
    )
    .option(
      '--other <name=folder>',
      "score another tool's predictions as a further row; may be repeated",
      addOther,
    )
    .option(
      '--folds <count>',
      'cross-validate each variant (default: one held-out split, as in the papers)',
      wholeNumber(2, 1000),
    )
    .option(
      '--preset <name>',
      'aneurysm: the recipe that the variants change (default, large, paper or tiny); organs: their size (paper, the default, or tiny)',
    );
  for (const option of studyOptions) command.addOption(option);
  return command
    .addHelpText(
      'after',
      example(
        'tomokit ablate aneurysm heads/manifest.csv --out ablation --seeds 3 --jobs 2',
        'tomokit ablate organs cts --out ablation --other SwinUNETR=swin --slurm --sbatch time=12:00:00',
      ),
    )
    .action(async (task, dataset, { variants, other: others, ...given }) => {
      const { ablationWork } = await import('@tomokit/runs/node');
      const options: JobChoice = await withLabelNames(given);
      const create = (more: object) =>
        ablationWork(task, dataset, { ...options, ...more, others, variants: variants?.split(',') });
      await runWork(wordsOf(command), options, create, (result) => show(result, options));
    });
}

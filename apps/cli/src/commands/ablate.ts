import { Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { TomokitError } from '@tomokit/volume';
import { datasetHelp } from '../cohort/dataset-options.js';
import { type TaskName, example, taskArgument, wholeNumber } from '../options.js';
import { withProgress } from '../progress.js';
import { gatherAblation } from '../study/ablation-results.js';
import { type Other, scoreTestCases } from '../study/ablation-rows.js';
import { measureCost } from '../study/cost.js';
import { type StudyOptions, studyOptions } from '../study/options.js';
import { chooseVariants } from '../study/variants.js';
import { studyWork } from '../study/work.js';
import { wordsOf } from '../tasks/options.js';
import { runWork } from '../tasks/run.js';

function addOther(text: string, earlier: Other[] = []): Other[] {
  const [, name, folder] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (folder === undefined) throw new InvalidArgumentError('Write it as in SwinUNETR=predictions/swin.');
  return [...earlier, { name, folder }];
}

export function ablateCommand(): Command<[TaskName, string]> {
  const command = new Command('ablate')
    .description("train a paper's variants on one split, and give its table; the same command resumes")
    .addArgument(taskArgument)
    .argument('<dataset>', datasetHelp)
    .requiredOption('--out <folder>', 'where the runs, ablation.csv, ablation.json and report.html go')
    .option(
      '--variants <list>',
      "as in Model0,Model3; the others are compared with the first (default: the paper's)",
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
    .action(async (task, dataset, { variants: list, seeds: count, other: others = [], ...given }) => {
      const options = given as StudyOptions;
      const variants = await chooseVariants(task, options, list);
      const names = [...variants, ...others].map(({ name }) => name);
      const twice = names.find((name, i) => names.indexOf(name) < i);
      if (twice !== undefined)
        throw new TomokitError('bad-argument', `two rows would be named ${twice}: rename the --other`);
      const seeds = Array.from({ length: count }, (_, i) => options.seed + i);
      const words = wordsOf(command);
      const work = studyWork({ command: 'ablate', task, dataset, variants, seeds, options }, words, {
        async check(plan) {
          for (const { folder } of others) await scoreTestCases(plan, folder);
        },
        gather: (plan) =>
          withProgress('scoring', (progress) => gatherAblation(plan, others, words, progress)),
        runOther: measureCost,
      });
      await runWork(work, options);
    });
}

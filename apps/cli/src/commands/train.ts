import { Command, Option } from '@commander-js/extra-typings';
import { startBackend } from '../backend.js';
import { datasetHelp, labelsOption, resampleOption } from '../cohort/dataset-options.js';
import { describeEstimate, estimateRun } from '../cohort/dry-run.js';
import { type RunOptions, describeRun, trainRun } from '../cohort/train-run.js';
import { createTrainer } from '../cohort/trainers.js';
import { checkCases, chooseTrainingCases } from '../cohort/training-cases.js';
import {
  configOption,
  epochsOption,
  fromOption,
  splitFileOption,
  startPresetOption,
  stepsOption,
} from '../cohort/training-options.js';
import {
  type TaskName,
  backendOption,
  example,
  jsonOption,
  numberWhere,
  seedOption,
  taskArgument,
  threadsOption,
  wholeNumber,
} from '../options.js';
import { printResult } from '../output.js';
import { withProgress } from '../progress.js';
import { preferOption } from '../scan-options.js';

async function dryRun(task: TaskName, dataset: string, options: Omit<RunOptions, 'out'>) {
  const trainer = await createTrainer(task, options);
  return withProgress(task, async (progress) => {
    const { cases } = await chooseTrainingCases(dataset, trainer, options, progress);
    return estimateRun(trainer, await checkCases(cases, trainer, progress), {
      seed: options.seed,
      ...progress,
    });
  });
}

export function trainCommand(): Command<[TaskName, string]> {
  return new Command('train')
    .description('train or fine-tune a model; the same command resumes')
    .addArgument(taskArgument)
    .argument('<dataset>', datasetHelp)
    .option('--out <folder>', 'where model.safetensors, metrics.jsonl and the checkpoint go')
    .addOption(startPresetOption)
    .addOption(configOption)
    .addOption(fromOption)
    .addOption(epochsOption)
    .addOption(stepsOption)
    .option(
      '--checkpoint-seconds <time>',
      'the time between checkpoints (default: 60)',
      numberWhere((seconds) => seconds >= 0, '0 or more'),
    )
    .option(
      '--fold <number>',
      "hold out this fold, from 1, of crossval's split for the same seed",
      wholeNumber(1),
    )
    .option('--folds <count>', 'how many folds there are (default: 5)', wholeNumber(2, 1000))
    .addOption(splitFileOption)
    .addOption(
      new Option('--only <cases...>', 'train on just these cases, as for an overfit test').conflicts([
        'fold',
        'splitFile',
      ]),
    )
    .option('--dry-run', 'measure the hours and memory that it would take, and write nothing')
    .addOption(labelsOption)
    .addOption(resampleOption)
    .addOption(preferOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText(
      'after',
      example(
        'tomokit train aneurysm heads/manifest.csv --dry-run',
        'tomokit train aneurysm heads/manifest.csv --out run',
        'tomokit train organs cts --from organs-starter --steps 2000 --out tuned',
      ),
    )
    .action(async (task, dataset, { out, only, ...rest }, command) => {
      const options = { ...rest, cases: only };
      if (out === undefined && !options.dryRun)
        command.error("error: required option '--out <folder>' not specified");
      if (options.folds !== undefined && options.fold === undefined)
        command.error('error: --folds needs --fold');
      await startBackend(options);
      if (out === undefined || options.dryRun) {
        const estimate = await dryRun(task, dataset, options);
        return printResult(options, estimate, describeEstimate(estimate));
      }
      const result = await trainRun(task, dataset, { ...options, out });
      printResult(options, result, [describeRun(result), `Wrote ${result.model}`]);
    });
}

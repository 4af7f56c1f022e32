import { Command, Option } from '@commander-js/extra-typings';
import type { RunEstimate, TaskName } from '@tomokit/runs/node';
import { countOf, describeRun, formatDuration } from '@tomokit/runs/node/internal';
import { startBackend } from '../backend.js';
import { datasetHelp, labelsOption, resampleOption, withLabelNames } from '../dataset-options.js';
import {
  backendOption,
  example,
  jsonOption,
  numberWhere,
  seedOption,
  taskArgument,
  threadsOption,
  wholeNumber,
} from '../options.js';
import { alignColumns, printResult } from '../output.js';
import { withListeners, withResuming } from '../progress.js';
import { preferOption } from '../scan-options.js';
import {
  configOption,
  epochsOption,
  fromOption,
  minutesOption,
  splitFileOption,
  startPresetOption,
  stepsOption,
} from '../training-options.js';

const formatBytes = (bytes: number) =>
  bytes < 2 ** 30 ? `${Math.ceil(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;

function describeEstimate(estimate: RunEstimate): string[] {
  const { cases, steps, measured, preparationSeconds, secondsPerStep, hours } = estimate;
  return [
    ...alignColumns([
      [
        'Preparing',
        `${formatDuration(1000 * preparationSeconds)} for ${countOf(cases, 'case')}, at each start`,
      ],
      ['Training', `${countOf(steps, 'step')} of ${Number(secondsPerStep.toPrecision(3))} s`],
      ['In all', `${Number(hours.toPrecision(3))} hours (${formatDuration(3_600_000 * hours)})`],
      [
        'Memory',
        `${formatBytes(estimate.memoryBytes)} at the peak, of ${formatBytes(estimate.availableMemoryBytes)}`,
      ],
      ['Disk', `${formatBytes(estimate.diskBytes)} while it runs`],
    ]),
    `Measured here on ${countOf(measured.cases, 'case')} and ${countOf(measured.steps, 'step')}. Nothing was written.`,
  ];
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
    .addOption(minutesOption)
    .option(
      '--extend-to <steps>',
      "with a finished run's own command: train on, to this many steps in all",
      wholeNumber(1),
    )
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
        'tomokit train segmentation Task04_Hippocampus --minutes 15 --out run',
        'tomokit train organs cts --from organs-starter --steps 2000 --out tuned',
      ),
    )
    .action(async (task, dataset, { out, only, ...rest }, command) => {
      const options = await withLabelNames({ ...rest, cases: only });
      if (out === undefined && !options.dryRun)
        command.error("error: required option '--out <folder>' not specified");
      if (options.folds !== undefined && options.fold === undefined)
        command.error('error: --folds needs --fold');
      await startBackend(options);
      const { estimateTraining, train } = await import('@tomokit/runs/node');
      if (out === undefined || options.dryRun) {
        const estimate = await withListeners(task, (listeners) =>
          estimateTraining(task, dataset, { ...options, ...listeners }),
        );
        return printResult(options, estimate, describeEstimate(estimate));
      }
      const result = await withResuming(task, (listeners) =>
        train(task, dataset, { ...options, ...listeners, out }),
      );
      printResult(options, result, [describeRun(result), `Wrote ${result.model}`]);
    });
}

import { Command, Option } from '@commander-js/extra-typings';
import type { DetectOptions } from '@tomokit/aneurysm-detection';
import { startBackend } from '../backend.js';
import { type Pipeline, predictCohort, reportCohort } from '../cohort/predict.js';
import { backendOption, example, jsonOption, numberWhere, scansArgument, threadsOption } from '../options.js';
import { countOf } from '../output.js';
import { fillOption, preferOption, seriesOption } from '../scan-options.js';

const files = [
  'detections.csv',
  'detections.mrk.json',
  'result.txt',
  'probability.nii.gz',
  'searched.nii.gz',
  'overview.png',
] as const;

export function detectionPipeline(
  options: DetectOptions = {},
  maskPath?: string,
): Pipeline<(typeof files)[number]> {
  return {
    task: 'aneurysm',
    settings: options,
    inputs: maskPath === undefined ? [] : [maskPath],
    files,
    async open(model) {
      const { createDetector } = await import('@tomokit/aneurysm-detection');
      const { formatAdamResult, formatDetectionsCsv, formatDetectionsMarkups } =
        await import('@tomokit/annotations');
      const { renderDetectionOverview } = await import('@tomokit/report');
      const { readLabelMap } = await import('@tomokit/volume-io/node');
      const mask = maskPath === undefined ? undefined : await readLabelMap(maskPath);
      const detector = createDetector(model);
      return {
        async predict(scan, task) {
          const { detections, probability, searched, keptMl, tiles, findings } = await detector.detect(scan, {
            ...options,
            ...task,
            mask,
          });
          const threshold = options.threshold ?? model.metadata.threshold;
          return {
            files: {
              'probability.nii.gz': probability,
              'searched.nii.gz': searched,
              'overview.png': renderDetectionOverview(scan, detections, { searched }),
              'detections.mrk.json': formatDetectionsMarkups(detections),
              'result.txt': formatAdamResult(detections, scan),
              'detections.csv': formatDetectionsCsv(detections),
            },
            cells: {
              detections: detections.length,
              best_score: detections[0]?.score.toFixed(4),
              threshold,
              kept_ml: keptMl.toFixed(0),
            },
            summary: countOf(detections.length, 'detection'),
            details: { detections, keptMl, tiles },
            findings,
          };
        },
        dispose: () => detector.dispose(),
      };
    },
  };
}

export function detectCommand(): Command<[string[]]> {
  return new Command('detect')
    .description('find aneurysms in time-of-flight MR angiograms')
    .addArgument(scansArgument)
    .requiredOption('--model <file>', 'an aneurysm model')
    .requiredOption('--out <folder>', 'where cohort.csv and a folder for each case go')
    .option(
      '--threshold <probability>',
      "from which a voxel counts (default: the model's)",
      numberWhere((p) => p > 0 && p <= 1, 'above 0 and at most 1'),
    )
    .option('--all-tiles', 'also run the tiles that hold nothing as bright as blood')
    .option('--no-skullstrip', 'search the whole scan')
    .addOption(
      new Option(
        '--mask <file>',
        "your own brain mask, on the scan's grid, in place of the skull strip",
      ).conflicts('skullstrip'),
    )
    .addOption(preferOption)
    .addOption(seriesOption)
    .addOption(fillOption)
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit detect tof.nii.gz --model run/model.safetensors --out results'))
    .action(async (scans, options) => {
      const { threshold, allTiles, skullstrip: skullStrip } = options;
      await startBackend(options);
      reportCohort(
        await predictCohort(
          scans,
          detectionPipeline({ threshold, allTiles, skullStrip }, options.mask),
          options,
        ),
        options,
      );
    });
}

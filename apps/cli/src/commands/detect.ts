import { Command } from '@commander-js/extra-typings';
import type { DetectOptions } from '@tomokit/aneurysm-detection';
import { startBackend } from '../backend.js';
import { type Pipeline, predictCohort, reportCohort } from '../cohort/predict.js';
import { backendOption, example, jsonOption, numberWhere, scansArgument, threadsOption } from '../options.js';
import { countOf } from '../output.js';

const files = [
  'detections.csv',
  'detections.mrk.json',
  'result.txt',
  'probability.nii.gz',
  'searched.nii.gz',
  'overview.png',
] as const;

export function detectionPipeline(options: DetectOptions = {}): Pipeline<(typeof files)[number]> {
  return {
    task: 'aneurysm',
    settings: options,
    files,
    async open(model) {
      const { createDetector } = await import('@tomokit/aneurysm-detection');
      const { formatAdamResult, formatDetectionsCsv, formatDetectionsMarkups } =
        await import('@tomokit/annotations');
      const { renderDetectionOverview } = await import('@tomokit/report');
      const detector = createDetector(model);
      return {
        async predict(scan, task) {
          const { detections, probability, searched, findings } = await detector.detect(scan, {
            ...options,
            ...task,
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
            cells: { detections: detections.length, best_score: detections[0]?.score.toFixed(4), threshold },
            summary: countOf(detections.length, 'detection'),
            details: { detections },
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
    .option('--all-tiles', 'also run the tiles outside the brain')
    .option('--no-skullstrip', 'search the whole scan')
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit detect tof.nii.gz --model run/model.safetensors --out results'))
    .action(async (scans, options) => {
      const { threshold, allTiles, skullstrip: skullStrip } = options;
      await startBackend(options);
      reportCohort(
        await predictCohort(scans, detectionPipeline({ threshold, allTiles, skullStrip }), options),
        options,
      );
    });
}

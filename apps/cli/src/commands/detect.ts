import { join } from 'node:path';
import { Command, Option } from '@commander-js/extra-typings';
import type { AneurysmRecipe, DetectOptions, DetectResult } from '@tomokit/aneurysm-detection';
import { type Volume, labelMapOn, volumeOn } from '@tomokit/volume';
import { formatQuantity, formatScore } from '@tomokit/volume/internal';
import { allowOption, cohortOptions } from '../cohort/cohort-options.js';
import type { Pipeline, Prediction } from '../cohort/pipeline.js';
import { backendOption, example, modelHelp, numberWhere, scansArgument } from '../options.js';
import { countOf } from '../output.js';
import { runCohort } from '../tasks/cohort-work.js';
import { wordsOf } from '../tasks/options.js';

const files = [
  'detections.csv',
  'detections.mrk.json',
  'result.txt',
  'probability.nii.gz',
  'searched.nii.gz',
  'overview.png',
] as const;

type Found = Pick<DetectResult, 'detections' | 'probability' | 'searched' | 'keptMl' | 'tiles'> &
  Pick<Prediction<string>, 'findings'>;

async function toPrediction(
  scan: Volume,
  found: Found,
  threshold: number,
  minVolumeMm3: number,
): Promise<Prediction<(typeof files)[number]>> {
  const { aneurysmResultFiles } = await import('@tomokit/aneurysm-detection');
  const { renderDetectionOverview } = await import('@tomokit/report');
  const { detections, searched, keptMl, tiles, findings } = found;
  return {
    files: {
      'overview.png': renderDetectionOverview(scan, detections, { searched }),
      ...aneurysmResultFiles(found),
    },
    cells: {
      detections: detections.length,
      best_score: detections.length > 0 ? formatScore(detections[0].score, 4) : '',
      threshold,
      kept_ml: formatQuantity(keptMl),
    },
    summary: countOf(detections.length, 'detection'),
    details: { detections, minVolumeMm3, keptMl, tiles },
    findings,
  };
}

export function detectionPipeline(
  { threshold: asked, allow, ...settings }: DetectOptions = {},
  maskPath?: string,
): Pipeline<(typeof files)[number]> {
  return {
    task: 'aneurysm',
    settings,
    allow,
    threshold: asked,
    inputs: maskPath === undefined ? [] : [maskPath],
    files,
    async open(model) {
      const { createDetector, findDetections } = await import('@tomokit/aneurysm-detection');
      const { readLabelMap, readVolume } = await import('@tomokit/volume-io/node');
      const mask = maskPath === undefined ? undefined : await readLabelMap(maskPath);
      // This checks the model's settings, so they can be relied on below.
      const detector = createDetector(model);
      const threshold = asked ?? model.metadata.threshold!;
      const { minVolumeMm3 } = model.metadata.preprocessing as AneurysmRecipe['processing'];
      return {
        predict: async (scan, task) =>
          toPrediction(
            scan,
            await detector.detect(scan, { ...settings, ...task, threshold, mask, allow }),
            threshold,
            minVolumeMm3,
          ),
        async revise(scan, folder, { details, findings }) {
          const { data } = await readVolume(join(folder, 'probability.nii.gz'));
          const probability = volumeOn(scan, data as Float32Array);
          const searched = labelMapOn(
            scan,
            (await readLabelMap(join(folder, 'searched.nii.gz'))).data as Uint8Array,
          );
          const detections = findDetections(probability, { threshold, minVolumeMm3 });
          return toPrediction(
            scan,
            { ...(details as Found), detections, probability, searched, findings },
            threshold,
            minVolumeMm3,
          );
        },
        dispose: () => detector.dispose(),
      };
    },
  };
}

export function detectCommand(): Command<[string[]]> {
  const command = new Command('detect')
    .description('find aneurysms in time-of-flight MR angiograms')
    .addArgument(scansArgument)
    .requiredOption('--model <model>', modelHelp('aneurysm-starter'))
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
    .addOption(allowOption)
    .addOption(backendOption);
  for (const option of cohortOptions) command.addOption(option);
  return command
    .addHelpText('after', example('tomokit detect tof.nii.gz --model aneurysm-starter --out results'))
    .action(async (scans, options) => {
      const { threshold, allTiles, skullstrip: skullStrip, allow } = options;
      await runCohort(
        scans,
        detectionPipeline({ threshold, allTiles, skullStrip, allow }, options.mask),
        options,
        wordsOf(command),
      );
    });
}

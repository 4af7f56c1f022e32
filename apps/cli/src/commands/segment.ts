import { Command } from '@commander-js/extra-typings';
import type { OrganVolume, SegmentOptions } from '@tomokit/organ-segmentation';
import { startBackend } from '../backend.js';
import { type Pipeline, predictCohort, reportCohort } from '../cohort/predict.js';
import {
  backendOption,
  example,
  jsonOption,
  numberWhere,
  scansArgument,
  seedOption,
  threadsOption,
} from '../options.js';

const files = ['labels.nii.gz', 'volumes.csv', 'overview.png'] as const;

function volumeRow({ label, name, voxels, volumeMl, cutByEdge }: OrganVolume) {
  return { label, name, voxels, volume_ml: Number(volumeMl.toFixed(3)), cut_by_edge: cutByEdge };
}

export function segmentationPipeline(options: SegmentOptions = {}): Pipeline<(typeof files)[number]> {
  return {
    task: 'organs',
    files,
    async open(model) {
      const { formatTable } = await import('@tomokit/annotations');
      const { createSegmenter } = await import('@tomokit/organ-segmentation');
      const { renderSegmentationOverview } = await import('@tomokit/report');
      const segmenter = createSegmenter(model);
      return {
        async predict(scan, task) {
          const { labels, volumes, findings } = await segmenter.segment(scan, { ...options, ...task });
          const rows = volumes.map(volumeRow);
          const names = Object.fromEntries(volumes.map(({ label, name }) => [label, name]));
          const cut = volumes.filter(({ cutByEdge }) => cutByEdge).map(({ name }) => name);
          return {
            files: {
              'overview.png': renderSegmentationOverview(scan, labels, { names }),
              'volumes.csv': formatTable(rows),
              'labels.nii.gz': labels,
            },
            cells: {
              ...Object.fromEntries(rows.map((row) => [`${row.name}_ml`, row.volume_ml])),
              cut_by_edge: cut.join(' '),
            },
            summary: volumes
              .map(
                ({ name, volumeMl, cutByEdge }) =>
                  `${name} ${volumeMl.toFixed(0)} ml${cutByEdge ? ' (cut by the edge)' : ''}`,
              )
              .join(', '),
            details: { volumes },
            findings,
          };
        },
        dispose: () => segmenter.dispose(),
      };
    },
  };
}

export function segmentCommand(): Command<[string[]]> {
  return new Command('segment')
    .description('label the organs in abdominal CT scans')
    .addArgument(scansArgument)
    .requiredOption('--model <file>', 'an organ model')
    .requiredOption('--out <folder>', 'where cohort.csv and a folder for each case go')
    .option(
      '--spacing <mm>',
      "label cubic voxels of this side (default: the scan's own)",
      numberWhere((mm) => mm > 0, 'above 0'),
    )
    .option('--dense', 'query the network at every voxel, instead of coarse to fine')
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit segment ct.nii.gz --model run/model.safetensors --out results'))
    .action(async (scans, options) => {
      const { spacing: spacingMm, dense, seed } = options;
      await startBackend(options);
      reportCohort(
        await predictCohort(scans, segmentationPipeline({ spacingMm, dense, seed }), options),
        options,
      );
    });
}

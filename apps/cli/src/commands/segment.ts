import { Command } from '@commander-js/extra-typings';
import type { OrganVolume, SegmentOptions } from '@tomokit/organ-segmentation';
import { formatQuantity } from '@tomokit/volume/internal';
import { allowOption, cohortOptions } from '../cohort/cohort-options.js';
import type { Pipeline } from '../cohort/pipeline.js';
import { backendOption, example, modelHelp, numberWhere, scansArgument, seedOption } from '../options.js';
import { runCohort } from '../tasks/cohort-work.js';
import { wordsOf } from '../tasks/options.js';

const files = ['labels.nii.gz', 'labels.json', 'volumes.csv', 'overview.png'] as const;

function describeVolume({ name, volumeMl, cutByEdge, voxels }: OrganVolume): string {
  if (voxels === 0) return `${name} not found`;
  return `${name} ${formatQuantity(volumeMl)} ml${cutByEdge ? ' (cut by the edge)' : ''}`;
}

export function segmentationPipeline({ allow, ...settings }: SegmentOptions = {}): Pipeline<
  (typeof files)[number]
> {
  return {
    task: 'organs',
    files,
    settings,
    allow,
    async open(model) {
      const { createSegmenter, organResultFiles, volumeRows, withSides } =
        await import('@tomokit/organ-segmentation');
      const { renderSegmentationOverview } = await import('@tomokit/report');
      const segmenter = createSegmenter(model);
      const names = model.metadata.labels;
      return {
        async predict(scan, task) {
          const { labels, volumes, findings } = await segmenter.segment(scan, {
            ...settings,
            ...task,
            allow,
          });
          const parts = withSides(volumes);
          const rows = volumeRows(volumes);
          const cut = parts.filter(({ cutByEdge }) => cutByEdge).map(({ name }) => name);
          return {
            files: {
              'overview.png': renderSegmentationOverview(scan, labels, { names }),
              ...organResultFiles({ labels, volumes }),
            },
            cells: {
              ...Object.fromEntries(rows.map((row) => [`${row.name}_ml`, row.volume_ml])),
              cut_by_edge: cut.join(' '),
            },
            summary: parts.map(describeVolume).join(', '),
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
  const command = new Command('segment')
    .description('label the organs in abdominal CT scans')
    .addArgument(scansArgument)
    .requiredOption('--model <model>', modelHelp('organs-starter'))
    .requiredOption('--out <folder>', 'where cohort.csv and a folder for each case go')
    .option(
      '--spacing <mm>',
      "label cubic voxels of this side (default: the scan's own)",
      numberWhere((mm) => mm > 0, 'above 0'),
    )
    .option('--dense', 'query the network at every voxel, instead of coarse to fine')
    .addOption(seedOption)
    .addOption(allowOption)
    .addOption(backendOption);
  for (const option of cohortOptions) command.addOption(option);
  return command
    .addHelpText('after', example('tomokit segment ct.nii.gz --model organs-starter --out results'))
    .action(async (scans, options) => {
      const { spacing: spacingMm, dense, seed, allow } = options;
      await runCohort(
        scans,
        segmentationPipeline({ spacingMm, dense, seed, allow }),
        options,
        wordsOf(command),
      );
    });
}

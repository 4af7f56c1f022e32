import { type OrganVolume, organResultFiles, volumeRows, withSides } from '@tomokit/organ-segmentation';
import { renderSegmentationOverview } from '@tomokit/report';
import { formatQuantity } from '@tomokit/volume/internal';
import type { SegmentSettings, Segmented } from '../../methods/method.js';
import { type ExportOptions, segmentationExportNames, segmentationExports } from '../exports.js';
import type { Results } from '../task.js';
import { probabilityFiles } from './probabilities.js';

function describeVolume({ name, volumeMl, cutByEdge, voxels }: OrganVolume): string {
  if (voxels === 0) return `${name} not found`;
  return `${name} ${formatQuantity(volumeMl)} ml${cutByEdge ? ' (cut by the edge)' : ''}`;
}

export const results: Results<SegmentSettings & ExportOptions, Segmented> = {
  files: ['labels.nii.gz', 'labels.json', 'volumes.csv', 'overview.png'],
  optionalFiles: (options) => ({
    ...segmentationExportNames(options),
    'probabilities.nii.gz': options.probabilities,
    'probabilities.json': options.probabilities,
  }),
  async describe({ labels, volumes, findings, probabilities }, context) {
    const { scan, model } = context;
    const parts = withSides(volumes);
    const cut = parts.filter(({ cutByEdge }) => cutByEdge).map(({ name }) => name);
    return {
      files: {
        'overview.png': renderSegmentationOverview(scan, labels, { names: model.metadata.labels }),
        ...organResultFiles({ labels, volumes }),
        ...(await segmentationExports(labels, volumes, context)),
        ...(probabilities && (await probabilityFiles(probabilities, model.metadata.labels))),
      },
      cells: {
        ...Object.fromEntries(volumeRows(volumes).map((row) => [`${row.name}_ml`, row.volume_ml])),
        cut_by_edge: cut.join(' '),
      },
      summary:
        volumes.length > 12
          ? `${volumes.filter(({ voxels }) => voxels > 0).length} of ${volumes.length} structures found`
          : parts.map(describeVolume).join(', '),
      details: { volumes },
      findings,
    };
  },
};

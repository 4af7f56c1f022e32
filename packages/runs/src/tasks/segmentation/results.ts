import { type OrganVolume, organResultFiles, volumeRows, withSides } from '@tomokit/organ-segmentation';
import { renderSegmentationOverview } from '@tomokit/report';
import { formatQuantity } from '@tomokit/volume/internal';
import type { SegmentSettings, Segmented } from '../../methods/method.js';
import { type ExportOptions, segmentationExportNames, segmentationExports } from '../exports.js';
import type { Results } from '../task.js';

function describeVolume({ name, volumeMl, cutByEdge, voxels }: OrganVolume): string {
  if (voxels === 0) return `${name} not found`;
  return `${name} ${formatQuantity(volumeMl)} ml${cutByEdge ? ' (cut by the edge)' : ''}`;
}

export const results: Results<SegmentSettings & ExportOptions, Segmented> = {
  files: ['labels.nii.gz', 'labels.json', 'volumes.csv', 'overview.png'],
  optionalFiles: segmentationExportNames,
  async describe({ labels, volumes, findings }, context) {
    const { scan, model } = context;
    const parts = withSides(volumes);
    const cut = parts.filter(({ cutByEdge }) => cutByEdge).map(({ name }) => name);
    return {
      files: {
        'overview.png': renderSegmentationOverview(scan, labels, { names: model.metadata.labels }),
        ...organResultFiles({ labels, volumes }),
        ...(await segmentationExports(labels, volumes, context)),
      },
      cells: {
        ...Object.fromEntries(volumeRows(volumes).map((row) => [`${row.name}_ml`, row.volume_ml])),
        cut_by_edge: cut.join(' '),
      },
      summary: parts.map(describeVolume).join(', '),
      details: { volumes },
      findings,
    };
  },
};

import { aneurysmResultFiles } from '@tomokit/aneurysm-detection';
import { measureDetections } from '@tomokit/measurements';
import { renderDetectionOverview } from '@tomokit/report';
import { formatQuantity, formatScore } from '@tomokit/volume/internal';
import { countOf } from '../../listeners.js';
import type { DetectSettings } from '../../methods/method.js';
import { type ExportOptions, detectionExportNames, detectionExports } from '../exports.js';
import type { Results } from '../task.js';
import type { Thresholded } from './predict.js';

export const results: Results<DetectSettings & ExportOptions, Thresholded> = {
  files: [
    'detections.csv',
    'detections.mrk.json',
    'result.txt',
    'probability.nii.gz',
    'searched.nii.gz',
    'sacs.nii.gz',
    'measurements.mrk.json',
    'overview.png',
  ],
  optionalFiles: detectionExportNames,
  async describe(found, context) {
    const { scan } = context;
    const { detections, searched, threshold, minVolumeMm3, keptMl, tiles, findings } = found;
    const sacs = measureDetections(scan, detections);
    const files = aneurysmResultFiles(found, sacs);
    const measured = detections.map((one, i) => ({ ...one, sac: sacs[i] }));
    return {
      files: {
        'overview.png': renderDetectionOverview(scan, measured, { searched }),
        ...files,
        ...(await detectionExports(files['sacs.nii.gz']!, measured, context)),
      },
      cells: {
        detections: detections.length,
        best_score: detections.length > 0 ? formatScore(detections[0].score, 4) : '',
        threshold,
        kept_ml: formatQuantity(keptMl),
      },
      summary: countOf(detections.length, 'detection'),
      details: {
        detections,
        sacs: sacs.map((sac) => ({ ...sac, voxels: undefined })),
        minVolumeMm3,
        keptMl,
        tiles,
      },
      findings,
    };
  },
};

import {
  type Detection,
  formatAdamResult,
  formatDetectionsCsv,
  formatDetectionsMarkups,
  formatLinesMarkups,
} from '@tomokit/annotations';
import { type SacMeasurement, sacCells, sacLabelMap, sacLines } from '@tomokit/measurements';
import type { LabelMap, Volume } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { DetectResult } from './detector.js';

/** The files of one case's result, by name. */
export type AneurysmResultFiles = {
  readonly 'probability.nii.gz': Volume;
  readonly 'searched.nii.gz': LabelMap;
  /** For 3D Slicer. */
  readonly 'detections.mrk.json': string;
  /** As the ADAM challenge takes it. */
  readonly 'result.txt': string;
  readonly 'detections.csv': string;
  /** Label n is the sac of detection n. */
  readonly 'sacs.nii.gz'?: LabelMap;
  /** Each sac's diameter, neck and height, for 3D Slicer. */
  readonly 'measurements.mrk.json'?: string;
};

/** The text of `detections.csv`, with the columns of the sacs. */
export const formatMeasuredDetections = (
  detections: readonly Detection[],
  sacs: readonly SacMeasurement[],
): string => formatDetectionsCsv(detections, { columns: Object.keys(sacCells()), rows: sacs.map(sacCells) });

/**
 * The files that `tomokit detect` writes for a case, except the picture. Save them with `writeResults` of
 * `@tomokit/datasets/node`. `sacs` comes from `measureDetections` of `@tomokit/measurements`; without it, the
 * measurements are left out.
 */
export function aneurysmResultFiles(
  result: Pick<DetectResult, 'detections' | 'probability' | 'searched'>,
  sacs?: readonly SacMeasurement[],
): AneurysmResultFiles {
  if (!result?.probability) throw wrongArgument(result, 'the result', 'what detect gives');
  const { detections, probability, searched } = result;
  if (sacs && sacs.length !== detections.length)
    throw wrongArgument(sacs, 'the sacs', 'one for each detection');
  return {
    'probability.nii.gz': probability,
    'searched.nii.gz': searched,
    'detections.mrk.json': formatDetectionsMarkups(detections),
    'result.txt': formatAdamResult(detections, probability),
    'detections.csv': sacs ? formatMeasuredDetections(detections, sacs) : formatDetectionsCsv(detections),
    ...(sacs && {
      'sacs.nii.gz': sacLabelMap(probability, sacs),
      'measurements.mrk.json': formatLinesMarkups(sacs.flatMap((sac, i) => sacLines(sac, `D${i + 1}`))),
    }),
  };
}

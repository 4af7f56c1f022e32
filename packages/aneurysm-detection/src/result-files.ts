import { formatAdamResult, formatDetectionsCsv, formatDetectionsMarkups } from '@tomokit/annotations';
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
};

/** What `tomokit detect` writes for a case, less its picture. `writeResults` of `@tomokit/datasets/node` takes it. */
export function aneurysmResultFiles(
  result: Pick<DetectResult, 'detections' | 'probability' | 'searched'>,
): AneurysmResultFiles {
  if (!result?.probability) throw wrongArgument(result, 'the result', 'what detect gives');
  const { detections, probability, searched } = result;
  return {
    'probability.nii.gz': probability,
    'searched.nii.gz': searched,
    'detections.mrk.json': formatDetectionsMarkups(detections),
    'result.txt': formatAdamResult(detections, probability),
    'detections.csv': formatDetectionsCsv(detections),
  };
}

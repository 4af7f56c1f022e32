import type { DicomSeries } from './summary.js';

/** Whether an ImageType or a description names a scout or a projection. */
export function kindNamed(words: string): 'scout' | 'projection' | undefined {
  if (/locali[sz]er|scout|surview|topogram|(?<![a-z])survey/i.test(words)) return 'scout';
  return /(?<![a-z])(mip|mi?nip|m(ax|in)_ip|vrt|pjn)(?![a-z])|projection/i.test(words)
    ? 'projection'
    : undefined;
}

/** What is known of a stack's geometry. */
export interface Shape {
  readonly positions: number;
  /** The number of slice orientations in its series. */
  readonly planes: number;
  readonly pixelMm?: number;
  readonly stepMm?: number;
  readonly thicknessMm?: number;
}

type Labels = Pick<DicomSeries, 'imageType' | 'description' | 'modality'>;

export const fewestSlices = 3;

/** Whether ORIGINAL slices have a real scan's geometry, even if the description says scout or MIP. */
function isAcquired({ modality, description }: Labels, shape: Shape): boolean {
  const { positions, planes, pixelMm = 0, stepMm = 0, thicknessMm = 0 } = shape;
  // The slices of a sliding MIP are much thicker than their spacing.
  if (planes >= 3 || thicknessMm > 2.5 * stepMm || (positions < 10 && !(stepMm <= 2))) return false;
  // MR has 3D scouts, which are coarse.
  return modality !== 'MR' || kindNamed(description) !== 'scout' || (pixelMm < 1 && stepMm <= 3);
}

/** The image type decides, then the geometry, and only then the description. */
export function kindOf(labels: Labels, shape: Shape): DicomSeries['kind'] {
  const { imageType, description } = labels;
  const { positions, planes } = shape;
  const isScan = imageType.startsWith('ORIGINAL') && positions >= fewestSlices && isAcquired(labels, shape);
  const named = kindNamed(imageType) ?? (isScan ? undefined : kindNamed(description));
  if (named) return named;
  if (positions < fewestSlices) return 'slices';
  return planes >= 3 && positions < 10 ? 'scout' : 'volume';
}

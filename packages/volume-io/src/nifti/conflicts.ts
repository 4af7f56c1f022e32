// A NIfTI header states a voxel's size up to three times, and its directions twice.
import {
  type Affine,
  type SourceGeometry,
  type Vec3,
  affineDeterminant,
  axisCodes,
  spacingMm,
} from '@tomokit/volume';
import { shearDegrees } from '../geometry.js';

/** Writers round the one or the other, to two or three digits. */
const sizeTolerance = 0.01;
const scannerCode = 1;

const isNear = (a: number, b: number): boolean => Math.abs(a - b) <= sizeTolerance * Math.max(a, b);
const sizeText = (size: Vec3): string => `${size.map((mm) => Number(mm.toPrecision(3))).join('×')} mm`;

/** How pixdim, which ITK goes by, contradicts the sform, which nibabel goes by. A pixdim of 0 states nothing. */
export function sizeConflict(sform: Affine, pixdimMm: Vec3, size: Vec3): string | undefined {
  const sformMm = spacingMm(sform);
  const agrees = (axis: number): boolean =>
    !(pixdimMm[axis] > 0) || size[axis] === 1 || isNear(pixdimMm[axis], sformMm[axis]);
  if ([0, 1, 2].every(agrees)) return undefined;
  // After a gantry tilt, writers differ on the length of a side, but not on the volume.
  const volume = pixdimMm[0] * pixdimMm[1] * pixdimMm[2];
  if (shearDegrees(sform) > 0.1 && isNear(volume, Math.abs(affineDeterminant(sform)))) return undefined;
  return `the header gives two voxel sizes: its sform says ${sizeText(sformMm)}, and its pixdim ${sizeText(pixdimMm)}`;
}

/**
 * How the forms disagree on the patient's sides. A registration shifts and tilts the sform, but never mirrors
 * it; and it is no registration if it claims the scanner's space.
 */
export function directionConflict({ qform, sform, sformCode }: SourceGeometry): string | undefined {
  const [qformMm, sformMm] = [spacingMm(qform), spacingMm(sform)];
  const cosine = (axis: number): number =>
    [0, 4, 8].reduce((sum, row) => sum + qform[row + axis] * sform[row + axis], 0) /
    (qformMm[axis] * sformMm[axis]);
  const isMirrored = affineDeterminant(qform) * affineDeterminant(sform) < 0;
  const isTurned = sformCode !== scannerCode && [0, 1, 2].some((axis) => cosine(axis) < Math.SQRT1_2);
  if (!isMirrored && !isTurned) return undefined;
  return `the header gives two orientations: its sform says ${axisCodes(sform)}, and its qform ${axisCodes(qform)}`;
}

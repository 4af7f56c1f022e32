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

/** Writers may round either pixdim or the sform to two or three digits. */
const sizeTolerance = 0.01;
const scannerCode = 1;

const isNear = (a: number, b: number): boolean => Math.abs(a - b) <= sizeTolerance * Math.max(a, b);
const sizeText = (size: Vec3): string => `${size.map((mm) => Number(mm.toPrecision(3))).join('×')} mm`;

/** A message if pixdim (used by ITK) and the sform (used by nibabel) differ. A pixdim of 0 is ignored. */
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
 * A message if the qform and sform disagree on orientation. A registration may shift and tilt the sform, so
 * only a mirroring counts, or a turn of over 45° by an sform that does not claim scanner space.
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

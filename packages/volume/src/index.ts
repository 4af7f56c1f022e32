export type { Affine, Sphere, Vec3, WorldPoint } from './affine.js';
export {
  affineDeterminant,
  applyAffine,
  distanceBetween,
  invertAffine,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
} from './affine.js';
export type { ErrorCode, Finding } from './errors.js';
export { TomokitError, aboutFile, isTomokitError } from './errors.js';
export type { Progress, TaskOptions } from './progress.js';
export { reportProgress } from './progress.js';
export type { Random } from './random.js';
export { createRandom, drawIndex, drawNormal, drawUniform, shuffle } from './random.js';
export type {
  Grid,
  GridOptions,
  LabelArray,
  LabelMap,
  SourceGeometry,
  Volume,
  VoxelArray,
} from './volume.js';
export { createGrid, createLabelMap, createVolume, labelMapOn, volumeOn, voxelCount } from './volume.js';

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
export { TomokitError, isTomokitError } from './errors.js';
export type { Progress, TaskOptions } from './progress.js';
export { reportProgress } from './progress.js';
export type { Random } from './random.js';
export { createRandom, drawIndex, drawNormal, drawUniform } from './random.js';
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
export type { Component, Components } from './components.js';
export { connectedComponents } from './components.js';
export type { BlockOptions } from './block-maxima.js';
export { blockMaxima } from './block-maxima.js';
export type { CropOptions } from './crop.js';
export { cropVolume } from './crop.js';
export { squaredDistanceTransform } from './distance-transform.js';
export { axisCodes } from './orientation.js';
export type { PercentileOptions } from './percentiles.js';
export { percentiles } from './percentiles.js';
export { reorientLike, toClosestRas } from './reorient.js';
export { resampleLabels } from './resample-labels.js';
export { assertSameGrid, isSameGrid } from './same-grid.js';
export type { Values } from './volume.js';
export { toLabelMap, valueRange } from './values.js';
export { coveringGrid, withSpacing } from './with-spacing.js';
export type { AllowOptions } from './unfit.js';
export { assertFitForModel } from './unfit.js';

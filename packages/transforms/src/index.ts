export type { IntensityStatistics, MaskOptions, Normalisation, Range } from './normalise.js';
export { intensityStatistics, normaliseVolume } from './normalise.js';
export type { ResampleOptions } from './resample.js';
export { resampleSlabs, resampleVolume } from './resample.js';
export type { ResampleLabelOptions } from './resample-label-map.js';
export { resampleLabelMap } from './resample-label-map.js';
export { axisNeighbours, resampleWithin } from './resample-within.js';
export type { Alignment, Neighbours, Order, ResampleTarget } from './target.js';
export { resampledGrid, resizePositions } from './target.js';

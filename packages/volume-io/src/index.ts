export type { EncodeOptions } from './bytes.js';
export { decodeVolume, decodeVolumeInfo, encodeVolume } from './bytes.js';
export { volumeLimits } from './limits.js';
export type { GeometryOptions } from './nifti/geometry.js';
export type { ReadOptions, VolumeInfo } from './nifti/read.js';

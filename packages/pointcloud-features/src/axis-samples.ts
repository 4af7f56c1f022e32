import { mirrorIndex } from '@tomokit/ops3d/internal';

/** For each sample along an axis: the two voxels that it lies between, and the share of the second. */
export interface AxisSamples {
  readonly before: Int32Array;
  readonly after: Int32Array;
  readonly share: Float32Array;
}

/** Samples at continuous voxel indices, on an axis that is mirrored at both ends (c b a | a b c). */
export function mirroredSamples(indices: Float64Array, length: number): AxisSamples {
  return {
    before: Int32Array.from(indices, (index) => mirrorIndex(Math.floor(index), length)),
    after: Int32Array.from(indices, (index) => mirrorIndex(Math.floor(index) + 1, length)),
    share: Float32Array.from(indices, (index) => index - Math.floor(index)),
  };
}

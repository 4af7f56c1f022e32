/** For each sample along an axis: the two voxels that it lies between, and the share of the second. */
export interface AxisSamples {
  readonly before: Int32Array;
  readonly after: Int32Array;
  readonly share: Float32Array;
}

/** Samples at continuous voxel indices, on an axis that is mirrored at both ends (c b a | a b c). */
export function mirroredSamples(indices: Float64Array, length: number): AxisSamples {
  const mirror = (index: number): number => {
    const phase = ((index % (2 * length)) + 2 * length) % (2 * length);
    return phase < length ? phase : 2 * length - 1 - phase;
  };
  return {
    before: Int32Array.from(indices, (index) => mirror(Math.floor(index))),
    after: Int32Array.from(indices, (index) => mirror(Math.floor(index) + 1)),
    share: Float32Array.from(indices, (index) => index - Math.floor(index)),
  };
}

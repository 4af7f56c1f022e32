import { type TaskOptions, type VoxelArray, voxelCount } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';
import { assertWithinLimits } from '../limits.js';
import type { CodecOptions } from './codec-options.js';
import type { Placement } from './placement.js';
import type { Slice } from './slice.js';
import { sliceReader } from './slice-values.js';

/** The narrowest type likely to hold the values. Rescaled CT starts as int16, and is widened if needed. */
function likelyType(slices: readonly Slice[]): new (length: number) => VoxelArray {
  const [{ pixels }] = slices;
  const isScaled = slices.some(({ slope, intercept }) => slope !== 1 || intercept !== 0);
  if (pixels.bitsAllocated === 32) return Float64Array;
  if (!slices.every(({ slope, intercept }) => Number.isInteger(slope) && Number.isInteger(intercept)))
    return Float32Array;
  if (isScaled || pixels.isSigned) return Int16Array;
  return pixels.bitsAllocated === 8 ? Uint8Array : Uint16Array;
}

function holds(data: VoxelArray, start: number, values: Float64Array): boolean {
  for (let i = 0; i < values.length; i++) if (data[start + i] !== values[i]) return false;
  return true;
}

/** Reads the voxels. Planes between slices are interpolated linearly, and rounded for integer data. */
export async function stackValues(
  slices: readonly Slice[],
  { grid, indices }: Placement,
  options: CodecOptions & TaskOptions,
): Promise<VoxelArray> {
  const area = grid.size[0] * grid.size[1];
  const read = sliceReader(options);
  const Type = likelyType(slices);
  assertWithinLimits(grid.size, new Type(0).BYTES_PER_ELEMENT);
  let data = new Type(voxelCount(grid));
  const isWhole = !(data instanceof Float32Array || data instanceof Float64Array);
  let [below, above] = [new Float64Array(area), new Float64Array(area)];
  const between = new Float64Array(area);
  let plane = 0;
  for await (const [i, slice] of tracked(slices, 'reading slices', options)) {
    [below, above] = [above, below];
    await read(slice, above);
    for (; plane <= indices[i]; plane++) {
      const values = plane === indices[i] ? above : between;
      if (values === between) {
        const share = (plane - indices[i - 1]) / (indices[i] - indices[i - 1]);
        for (let at = 0; at < area; at++) between[at] = below[at] + share * (above[at] - below[at]);
        if (isWhole) for (let at = 0; at < area; at++) between[at] = Math.round(between[at]);
      }
      data.set(values, plane * area);
      if (isWhole && !(data instanceof Float32Array) && !holds(data, plane * area, values)) {
        assertWithinLimits(grid.size, 4);
        data = new Float32Array(data);
        data.set(values, plane * area);
      }
    }
  }
  return data;
}

import { type TaskOptions, type VoxelArray, isTomokitError, voxelCount } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';
import { assertWithinLimits } from '../limits.js';
import type { CodecOptions } from './codec-options.js';
import { type Codec, loadCodec } from './codecs.js';
import { type Frames, readFrames, storedNumbers } from './frames.js';
import type { Slice } from './instance.js';
import type { Pixels } from './pixels.js';
import type { Placement } from './placement.js';
import { fileFault } from './series.js';

/** Gives a function that puts a slice's rescaled values into an array. It holds one file at a time. */
function sliceReader(options: CodecOptions): (slice: Slice, target: Float64Array) => Promise<void> {
  const codecs = new Map<string, Codec>();
  let open: { pixels: Pixels; frames: Frames } | undefined;
  return async ({ instance, pixels, frame, slope, intercept }, target) => {
    const { syntax } = pixels.body;
    if (pixels.isEncapsulated && !codecs.has(syntax)) codecs.set(syntax, await loadCodec(pixels, options));
    try {
      const codec = pixels.isEncapsulated ? codecs.get(syntax) : undefined;
      if (open?.pixels !== pixels) open = { pixels, frames: await readFrames(pixels, codec) };
      storedNumbers(open.frames(frame), pixels, target);
    } catch (error) {
      if (isTomokitError(error) && error.code === 'file-system') throw error;
      throw fileFault(instance.source, instance, 'has truncated or damaged pixel data; copy it again');
    }
    // As in dcm2niix, a slope of 0 means none.
    const factor = slope || 1;
    if (factor !== 1 || intercept !== 0)
      for (let i = 0; i < target.length; i++) target[i] = target[i] * factor + intercept;
  };
}

/** The narrowest type that is likely to do. Rescaled CT gets int16, though its header allows more. */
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

/** Each plane is its slice, or lies between two and is interpolated linearly. Whole values stay whole. */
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

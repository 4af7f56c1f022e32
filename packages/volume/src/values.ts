import { TomokitError } from './errors.js';
import { type LabelMap, type Volume, type Values, checkValues, checkVolume, labelMapOn } from './volume.js';

export const chunkLength = 4096;

/**
 * Visits the values a piece at a time, as doubles in one reused array. The loop in `visit` then
 * meets a single array type, and stays fast however many types the program passes in.
 */
export function forEachChunk(values: Values, visit: (chunk: Float64Array, start: number) => void): void {
  const typed = ArrayBuffer.isView(values) ? values : Float64Array.from(values);
  const chunk = new Float64Array(Math.min(chunkLength, typed.length));
  for (let start = 0; start < typed.length; start += chunkLength) {
    const piece = typed.subarray(start, start + chunkLength);
    chunk.set(piece);
    visit(chunk.subarray(0, piece.length), start);
  }
}

/** The smallest and the largest value. NaN is passed over; no values give `[Infinity, -Infinity]`. */
export function valueRange(values: Values): [min: number, max: number] {
  checkValues(values, 'the values');
  const range: [number, number] = [Infinity, -Infinity];
  forEachChunk(values, (chunk) => {
    let min = +range[0];
    let max = +range[1];
    for (let i = 0; i < chunk.length; i++) {
      if (chunk[i] < min) min = chunk[i];
      if (chunk[i] > max) max = chunk[i];
    }
    range[0] = min;
    range[1] = max;
  });
  return range;
}

/** Zeros, in the narrowest array that holds labels up to `largest`. */
export const labelArrayFor = (largest: number, length: number): LabelMap['data'] =>
  new (largest < 2 ** 8 ? Uint8Array : largest < 2 ** 16 ? Uint16Array : Int32Array)(length);

/** A file's scale factor can leave a label this far from its whole number. */
const labelTolerance = 1e-3;

/**
 * Converts an image to a label map. Its values must be whole numbers from 0 to 2³¹ − 1. Uint8 and uint16 data
 * is shared; other types are copied into the narrowest array that holds them.
 */
export function toLabelMap(volume: Volume | LabelMap): LabelMap {
  checkVolume(volume, 'the volume');
  const { data } = volume;
  if (data instanceof Uint8Array || data instanceof Uint16Array) return labelMapOn(volume, data);
  const labels = labelArrayFor(Math.round(valueRange(data)[1]), data.length);
  forEachChunk(data, (chunk, start) => {
    for (let i = 0; i < chunk.length; i++) {
      const label = (chunk[i] + 0.5) | 0;
      if (!(label >= 0 && Math.abs(chunk[i] - label) <= labelTolerance)) {
        throw new TomokitError(
          'bad-input',
          `labels are whole numbers from 0 up, but a voxel holds ${Number(chunk[i].toPrecision(7))}; check that this is a label map, and was not interpolated`,
        );
      }
      labels[start + i] = label;
    }
  });
  return labelMapOn(volume, labels);
}

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

export const lerp = (from: number, to: number, share: number): number => from + (to - from) * share;

/** Rounds a half to the even neighbour, as Python does. */
export const roundHalfToEven = (value: number): number =>
  Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);

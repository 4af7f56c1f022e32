import { surfSize } from '@tomokit/pointcloud-features';
import type { DescriptorCoding } from './sconet/settings.js';

/** The network gets each code times its channel's step. */
export interface CodedDescriptors {
  readonly codes: Int8Array;
  readonly steps: Float32Array;
}

const topCode = 127;

function truncate(values: Float32Array): CodedDescriptors {
  const peaks = new Float32Array(surfSize);
  for (let row = 0; row < values.length; row += surfSize)
    for (let channel = 0; channel < peaks.length; channel++)
      if (Math.abs(values[row + channel]) > peaks[channel]) peaks[channel] = Math.abs(values[row + channel]);
  const steps = peaks.map((peak) => (peak + 1e-6) / topCode);
  const codes = new Int8Array(values.length);
  for (let row = 0; row < values.length; row += surfSize)
    for (let channel = 0; channel < steps.length; channel++)
      codes[row + channel] = Math.fround(values[row + channel] / steps[channel]);
  return { codes, steps };
}

function takeRoots(values: Float32Array, fullScale: number): CodedDescriptors {
  const codes = new Int8Array(values.length);
  for (let i = 0; i < values.length; i++) {
    const size = Math.round(topCode * Math.sqrt(Math.min(1, Math.abs(values[i]) / fullScale)));
    codes[i] = values[i] < 0 ? -size : size;
  }
  return { codes, steps: new Float32Array(surfSize).fill(2 / topCode) };
}

export function encodeDescriptors(values: Float32Array, coding: DescriptorCoding): CodedDescriptors {
  return coding.kind === 'truncated' ? truncate(values) : takeRoots(values, coding.fullScale);
}

/** The network's input for the listed points. */
export function decodeDescriptors({ codes, steps }: CodedDescriptors, points: Int32Array): Float32Array {
  const values = new Float32Array(points.length * surfSize);
  for (let n = 0, i = 0; n < points.length; n++) {
    const first = points[n] * surfSize;
    for (let channel = 0; channel < steps.length; channel++)
      values[i++] = codes[first + channel] * steps[channel];
  }
  return values;
}

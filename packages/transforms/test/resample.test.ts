import * as tf from '@tensorflow/tfjs-core';
import { largestDifference } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { applyAffine, createGrid, labelMapOn, scalingAffine, volumeOn } from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  intensityStatistics,
  normaliseVolume,
  resampleLabelMap,
  resampleVolume,
  resampledGrid,
} from '../src/index.js';
import scipy from './fixtures/scipy.json';

const affine = scalingAffine([1, 1, 1]);
const image = volumeOn({ size: [6, 4, 30], affine }, Int16Array.from(scipy.image));
const labels = labelMapOn({ size: [6, 4, 6], affine }, Uint8Array.from(scipy.labels));
const few = volumeOn(labels, image.data.slice(0, labels.data.length));

describe.each(testBackends)('resampleVolume on %s', (backend) => {
  beforeAll(() => useTestBackend(backend));

  it.each(scipy.images)('equals SciPy, whole and in slabs: %j', async (options, expected) => {
    const grid = options.grid && createGrid({ ...options.grid, space: 'RAS' });
    const { numTensors } = tf.memory();
    for (const slabSlices of [undefined, 2]) {
      const { data } = await resampleVolume(image, { ...options, grid, slabSlices });
      expect(largestDifference(data, expected)).toBeLessThan(1e-3);
    }
    expect(tf.memory().numTensors).toBe(numTensors);
  });

  it.each(['centres', 'corners'])('with %s aligned, puts each value where its affine says', async (align) => {
    const tilted = Float64Array.of(0, -0.7, 0.2, 5, 1.1, 0, 0, -3, 0, 0.1, 3, 8, 0, 0, 0, 1);
    const along = ({ size: [nx, ny], affine }, i) =>
      applyAffine(affine, [i % nx, Math.floor(i / nx) % ny, Math.floor(i / nx / ny)]).reduce(
        (a, b) => 2 * a + b,
      );
    const grid = { size: [9, 12, 5], affine: tilted };
    const ramp = volumeOn(
      grid,
      new Float32Array(540).map((_, i) => along(grid, i)),
    );
    const coarse = await resampleVolume(ramp, { spacingMm: [2, 2, 4], align });
    expect(coarse.size).toEqual([5, 4, 4]);
    expect(
      largestDifference(
        coarse.data,
        coarse.data.map((_, i) => along(coarse, i)),
      ),
    ).toBeLessThan(1e-4);
  });

  it('copies what needs no resampling, and mirrors exactly', async () => {
    const floats = volumeOn(image, Float32Array.from(image.data));
    expect((await resampleVolume(floats, { size: image.size, order: 3 })).data).toEqual(floats.data);
    const grid = { size: image.size, affine: scalingAffine([-1, -1, -1], [5, 3, 29]) };
    expect((await resampleVolume(floats, { grid, slabSlices: 7 })).data).toEqual(floats.data.toReversed());
  });
});

describe('resampleLabelMap', () => {
  it.each(scipy.maps)('equals SciPy: %j', (options, expected) => {
    expect(resampleLabelMap(labels, options).data).toEqual(Uint8Array.from(expected));
  });

  it('shares its grid with the image', () => {
    expect(resampleLabelMap(labels, { spacingMm: 0.7 })).toMatchObject(
      resampledGrid(few, { spacingMm: 0.7 }),
    );
  });
});

describe('normaliseVolume', () => {
  it.each(scipy.normalised)('equals NumPy: %j', (options, expected) => {
    const mask =
      options.mask &&
      labelMapOn(
        labels,
        labels.data.map((label) => +(label > 1)),
      );
    expect(largestDifference(normaliseVolume(few, { ...options, mask }).data, expected)).toBeLessThan(1e-5);
  });

  it('gives 0 for a flat scan, and keeps its precision far from 0', () => {
    const flat = volumeOn(few, new Int16Array(144).fill(7));
    for (const method of ['z-score', 'rescale'])
      expect(new Set(normaliseVolume(flat, { method }).data)).toEqual(new Set([0]));
    const far = volumeOn(
      few,
      new Float64Array(144).map((_, i) => 1e9 + (i % 2)),
    );
    expect(intensityStatistics(far)).toMatchObject({ mean: 1e9 + 0.5, deviation: 0.5 });
  });
});

it.each([
  [() => resampleVolume(labels, { spacingMm: 2 }), /use resampleLabelMap/],
  [() => resampleVolume(image, { spacing: 2 }), /one of spacingMm, size and grid/],
  [() => resampleVolume(image, { spacingMm: 2, order: 2 }), /order must be one of 0, 1, 3/],
  [() => resampleVolume(image, { spacingMm: 1e-3 }), /raise the spacing/],
  [() => resampleVolume(image, { size: [2.5, 2, 2] }), /three positive whole numbers/],
  [() => resampleVolume(image, { grid: few, outside: 'zero' }), /'edge' or a number/],
  [() => resampleLabelMap(image, { spacingMm: 2 }), /must be a label map/],
  [() => normaliseVolume(few, { method: 'zscore' }), /method must be one of/],
  [() => normaliseVolume(few, { method: 'none', clip: [5, 1] }), /clip must be \[low, high\]/],
  [() => normaliseVolume(image, { method: 'z-score', mask: labels }), /grids differ/],
  [
    () => normaliseVolume(volumeOn(few, new Float32Array(144).fill(NaN, 9)), { method: 'z-score' }),
    /not finite/,
  ],
])('names the mistake in %s', async (call, message) => {
  await expect(async () => call()).rejects.toThrow(message);
});

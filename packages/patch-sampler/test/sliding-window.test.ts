import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { linear, resampleAffine } from '@tomokit/ops3d';
import { relativeError } from '@tomokit/testing';
import { testBackends } from '@tomokit/testing/backends';
import { createRandom, createVolume, labelMapOn, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { planTiles, predictLabels, predictSlabs, predictTiled } from '../src/index.js';

const count = (size) => size[0] * size[1] * size[2];
const noise = (size, seed = 1) =>
  createVolume(Float32Array.from({ length: count(size) }, createRandom(seed)), {
    size,
    affine: scalingAffine([1, 1, 1]),
    space: 'RAS',
  });
const voxelsOf = ([nx, ny, nz]) =>
  Array.from({ length: nx * ny * nz }, (_, i) => [i % nx, Math.floor(i / nx) % ny, Math.floor(i / nx / ny)]);
const indexOf = ([x, y, z], size) => x + size[0] * (y + size[1] * z);

/** Three classes from two channels. Each place in a tile has its own gain, so every tile and mirror disagrees. */
const weights = [
  [1, -2, 0.5],
  [-1, 3, 0.25],
];
const modelFor = (sides) => (tiles) =>
  tf.mul(linear(tiles, tf.tensor(weights)), tf.tensor(noise(sides, 9).data, [...sides.toReversed(), 1]));

/** The whole volume's weighted sums and weights, as nnU-Net keeps them. */
function plainly(channels, options) {
  const { tileVoxels: sides, blend, mirrorAxes } = options;
  const { size } = channels[0];
  const gains = noise(sides, 9).data;
  const bell = {
    crop: () => 1,
    hann: (i, n) => 0.5 - 0.5 * Math.cos((2 * Math.PI * (i + 0.5)) / n),
    gaussian: (i, n) => Math.exp((-32 * (i - Math.floor(n / 2)) ** 2) / n ** 2),
  }[blend];
  const [totals, ...sums] = [0, 1, 2, 3].map(() => new Float64Array(count(size)));
  for (const { input, kept } of planTiles(size, options))
    for (const within of voxelsOf(kept.size))
      for (let bits = 0; bits < 8; bits++) {
        if ([0, 1, 2].some((axis) => (bits >> axis) & 1 && !mirrorAxes.includes(axis))) continue;
        const voxel = within.map((at, axis) => at + kept.start[axis]);
        const place = voxel.map((at, axis) => at - input.start[axis]);
        const seen = place.map((at, axis) => ((bits >> axis) & 1 ? sides[axis] - 1 - at : at));
        const weight = count(place.map((at, axis) => bell(at, sides[axis])));
        const i = indexOf(voxel, size);
        totals[i] += weight;
        sums.forEach((sum, k) => {
          const value = weights[0][k] * channels[0].data[i] + weights[1][k] * channels[1].data[i];
          sum[i] += weight * value * gains[indexOf(seen, sides)];
        });
      }
  return sums.map((sum) => sum.map((value, i) => value / totals[i]));
}

it("places blended tiles as nnU-Net's compute_steps_for_sliding_window does", () => {
  const starts = (length, side, overlap) =>
    planTiles([length, 1, 1], { tileVoxels: [side, 1, 1], blend: 'gaussian', overlap }).map(
      ({ input }) => input.start[0],
    );
  expect(starts(110, 64, 0.5)).toEqual([0, 23, 46]);
  expect(starts(109, 64, 0.5)).toEqual([0, 22, 45]);
  expect(starts(111, 64, 0.5)).toEqual([0, 24, 47]);
  expect(starts(333, 128, 0.2)).toEqual([0, 68, 137, 205]);
  expect(starts(59, 64, 0.5)).toEqual([-2]);
  expect(starts(3, 1, 0.5)).toEqual([0, 1, 2]);
  expect(() => planTiles([9, 4, 4], { tileVoxels: 4, blend: 'hann', starts: [[0, 5], [0], [0]] })).toThrow(
    'do not cover',
  );
  expect(() => planTiles([9, 9, 9], { overlap: 0.5 })).toThrow('need a blend');
});

describe.each(testBackends)('on %s', (backend) => {
  beforeAll(() => useBackend(backend, { threads: 1 }));

  it('gives volumes, slabs and labels that agree with blending the whole scan plainly', async () => {
    const triple = (min, max) => fc.tuple(...[0, 1, 2].map(() => fc.integer({ min, max })));
    const tiling = fc.oneof(
      fc.record({ blend: fc.constant('crop'), marginVoxels: triple(0, 1), keepInside: fc.boolean() }),
      fc.record({ blend: fc.constantFrom('hann', 'gaussian'), overlap: fc.constantFrom(0, 0.2, 0.5) }),
    );
    const check = async (size, tileVoxels, tiling, mirrorAxes, batchSize) => {
      const before = tf.memory().numTensors;
      const channels = [noise(size, 1), noise(size, 2)];
      const options = { tileVoxels, mirrorAxes, batchSize, ...tiling };
      const [model, expected] = [modelFor(tileVoxels), plainly(channels, options)];

      const volumes = await predictTiled(channels, model, options);
      expect(volumes).toHaveLength(3);
      volumes.forEach(({ data }, k) => expect(relativeError(data, expected[k])).toBeLessThan(1e-5));

      const joined = [];
      for await (const { firstSlice, values } of predictSlabs(channels, model, options)) {
        expect(firstSlice * size[0] * size[1] * 3).toBe(joined.length);
        joined.push(...(await values.data()));
      }
      const rows = Array.from(expected[0], (_, i) => volumes.map(({ data }) => data[i]));
      expect(joined).toEqual(rows.flat());

      const { data } = await predictLabels(channels, model, { ...options, finish: tf.neg });
      expect([...data]).toEqual(rows.map((row) => row.indexOf(Math.min(...row))));
      expect(tf.memory().numTensors).toBe(before);
    };
    const mirrors = fc.subarray([0, 1, 2]);
    await fc.assert(
      fc.asyncProperty(triple(1, 8), triple(4, 6), tiling, mirrors, fc.integer({ min: 1, max: 3 }), check),
      { seed: 1, numRuns: backend === 'simd' ? 16 : 6 },
    );
  });

  it('takes an async model, and gives one scan a volume for each class', async () => {
    const before = tf.memory().numTensors;
    async function model(tiles) {
      const negated = tf.neg(tiles);
      await negated.data();
      const both = tf.concat([tiles, negated], 4);
      negated.dispose();
      return both;
    }
    const scan = noise([5, 3, 2]);
    const volumes = await predictTiled(scan, model, { tileVoxels: [2, 3, 1], marginVoxels: 0 });
    expect(volumes.map(({ data }) => data)).toEqual([scan.data, scan.data.map((value) => -value)]);
    expect(tf.memory().numTensors).toBe(before);
  });

  it('is exact within a mask, and gives zeros of every channel where no tile ran', async () => {
    const channels = [noise([4, 4, 16], 1), noise([4, 4, 16], 2)];
    const mask = labelMapOn(channels[0], new Uint8Array(256).fill(1, 160, 161));
    const options = { tileVoxels: [4, 4, 4], blend: 'hann', mirrorAxes: [] };
    const values = [];
    for await (const slab of predictSlabs(channels, modelFor([4, 4, 4]), { ...options, mask }))
      values.push(...(await slab.values.data()));
    expect(values).toHaveLength(3 * 256);
    expect(values[3 * 160 + 1]).toBeCloseTo(plainly(channels, options)[1][160], 5);
    expect(values.slice(0, 3 * 128)).toEqual(Array(3 * 128).fill(0));
  });

  it('holds no more for a longer scan, and nothing after a break', async () => {
    async function mostBytes(slices) {
      const [before, held] = [tf.memory().numTensors, []];
      const options = { tileVoxels: 4, blend: 'gaussian' };
      for await (const { firstSlice } of predictSlabs(noise([6, 4, slices]), (tiles) => tiles, options)) {
        held.push(tf.memory().numBytes);
        if (firstSlice > slices - 8) break;
      }
      expect(tf.memory().numTensors).toBe(before);
      return Math.max(...held);
    }
    expect(await mostBytes(60)).toBe(await mostBytes(16));
  });

  it('labels a finer grid with other axes as interpolating the whole scan would', async () => {
    const before = tf.memory().numTensors;
    const channels = [noise([5, 4, 9], 1), noise([5, 4, 9], 2), noise([5, 4, 9], 3)];
    const affine = Float64Array.of(0, 0.6, 0, -0.7, 0, 0, 1, 0, -0.43, 0, 0, 8.9, 0, 0, 0, 1);
    const grid = { size: [24, 9, 4], affine };
    const options = { tileVoxels: 4, blend: 'hann', grid };
    const labels = await predictLabels(channels, (tiles) => tiles, options);
    const expected = tf.tidy(() => {
      const scores = tf.stack(
        channels.map(({ data }) => tf.tensor(data, [9, 4, 5])),
        3,
      );
      return tf.argMax(resampleAffine(scores, { ...grid, outside: 'clamp' }), 3);
    });
    expect(labels).toMatchObject({ ...grid, data: Uint8Array.from(await expected.data()) });
    expected.dispose();
    const turned = { ...grid, affine: affine.with(0, 0.05) };
    await expect(predictLabels(channels, (tiles) => tiles, { ...options, grid: turned })).rejects.toThrow(
      'turned',
    );
    expect(tf.memory().numTensors).toBe(before);
  });

  it('does not label from one channel, or from NaN', async () => {
    const [scan, options] = [noise([4, 4, 4]), { tileVoxels: 4, marginVoxels: 0 }];
    await expect(predictLabels(scan, (tiles) => tiles, options)).rejects.toThrow('2 to 65536 classes');
    const damaged = { ...scan, data: scan.data.with(37, NaN) };
    await expect(predictLabels([scan, damaged], (tiles) => tiles, options)).rejects.toThrow('not finite');
  });
});

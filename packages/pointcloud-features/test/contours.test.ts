import * as tf from '@tensorflow/tfjs-core';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { gaussianTaps } from '../src/gaussian-taps.js';
import { cannyEdges, findContours, pointPositions } from '../src/index.js';
import { draw, restore } from './shapes.js';

beforeAll(() => useTestBackend());

const ball = (contrast) =>
  draw([36, 32, 24], [1, 1.25, 1.5], (x, y, z) => (Math.hypot(x - 17, y - 20, z - 18) < 12 ? contrast : 0));

it('blurs with the discrete Gaussian', () => {
  const half = [0.00472, 0.03674, 0.19284];
  const expected = [...half, 0.5304, ...half.toReversed()];
  const mass = expected.reduce((sum, tap) => sum + tap);
  expect(
    largestDifference(
      gaussianTaps(2 / 1.6 ** 2),
      expected.map((tap) => tap / mass),
    ),
  ).toBeLessThan(1e-5);
});

it("puts points on a ball's surface, without enlarging it or leaking tensors", async () => {
  const before = tf.memory().numTensors;
  const contours = await findContours(ball(500));
  const p = pointPositions(contours);
  const radii = Array.from(contours.voxels, (_, n) =>
    Math.hypot(p[3 * n] - 17, p[3 * n + 1] - 20, p[3 * n + 2] - 18),
  );
  expect(contours.grid.size).toEqual([36, 32, 24]);
  expect(radii.length).toBeGreaterThan(800);
  expect(
    largestDifference(
      radii,
      radii.map(() => 12),
    ),
  ).toBeLessThanOrEqual(1.5);
  expect(tf.memory().numTensors).toBe(before);
});

it('keeps a weak edge only if it joins a strong one', async () => {
  expect((await findContours(ball(110))).voxels).toHaveLength(0);
  // A step across x that grows from weak to strong along y.
  const wedge = draw([20, 40, 3], [1, 1, 1], (x, y) => (x < 10 ? -1 : 1) * (50 + 2 * y));
  const { data } = await cannyEdges(wedge);
  expect(data[9] + data[10]).toBeGreaterThan(0);
  expect((await cannyEdges(wedge, { lowThreshold: 50 })).data.subarray(0, 20)).not.toContain(1);
});

it('finds the same points in any axis order', async () => {
  const scan = ball(500);
  const expected = pointPositions(await findContours(scan, { maxSliceSize: 20 }));
  await fc.assert(
    fc.asyncProperty(
      fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
      fc.tuple(fc.boolean(), fc.boolean(), fc.boolean()),
      async (from, flips) => {
        const found = await findContours(restore(scan, from, flips), { maxSliceSize: 20 });
        expect(largestDifference(pointPositions(found), expected)).toBeLessThan(1e-9);
      },
    ),
    { seed: 1, numRuns: 12 },
  );
});

it('refuses senseless settings, a spacing in metres, and NaN', async () => {
  await expect(findContours(ball(500), { lowThreshold: 60 })).rejects.toThrow('low ≤ high');
  await expect(findContours(ball(500), { maxSliceSize: 0 })).rejects.toThrow('maxSliceSize');
  await expect(findContours(draw([4, 4, 4], [1e-3, 1e-3, 1e-3], () => 0))).rejects.toThrow('is in mm');
  await expect(findContours(ball(NaN))).rejects.toThrow('holds NaN');
});

import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { createRandom } from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { describeSurf } from '../src/index.js';
import { draw, restore } from './shapes.js';

const random = createRandom(1);
const noise = draw([20, 16, 60], [1.5, 2, 3], () => Math.round(900 * random() - 200));
const points = [3, 4, 170, 28.5, 30, 0, 10.2, 11.7, 80.4, 3, 4, 170];

it('gives the known values on a ramp along x', async () => {
  const ramp = draw([81, 5, 5], [0.75, 0.75, 0.75], (x) => x / 0.75);
  const sums = [83.114, 83.403, 83.403, 83.693, 83.403, 83.693, 83.693, 83.984];
  const expected = sums.flatMap((sum) => [sum, 0, 0, sum, 0, 0]);
  expect(largestDifference(await describeSurf(ramp, [30, 1.5, 1.5]), expected)).toBeLessThan(1e-3);
});

it('describes a point the same alone as among others', async () => {
  const alone = [];
  for (let i = 0; i < points.length; i += 3)
    alone.push(...(await describeSurf(noise, points.slice(i, i + 3))));
  expect([...(await describeSurf(noise, points))]).toEqual(alone);
});

it('gives the same values in any axis order, left-handed ones too', async () => {
  const expected = await describeSurf(noise, points);
  await fc.assert(
    fc.asyncProperty(
      fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
      fc.tuple(fc.boolean(), fc.boolean(), fc.boolean()),
      async (from, flips) => {
        expect(await describeSurf(restore(noise, from, flips), points)).toEqual(expected);
      },
    ),
    { seed: 1, numRuns: 12 },
  );
});

it('gives the same values on any number of threads, and stops them when cancelled', async () => {
  const many = Float64Array.from({ length: 3 * 37_000 }, (_, i) => random() * [28, 30, 177][i % 3]);
  const onThreads = (threads, options?) =>
    useTestBackend({ threads }).then(() => describeSurf(noise, many, options));
  expect(largestDifference(await onThreads(3), await onThreads(1))).toBe(0);
  await expect(onThreads(3, { signal: AbortSignal.abort() })).rejects.toThrow('aborted');
});

it('takes no points, and refuses ones that it cannot describe', async () => {
  expect(await describeSurf(noise, [])).toHaveLength(0);
  await expect(describeSurf(noise, [-20, 0, 0])).rejects.toThrow('outside the scan');
  await expect(describeSurf(noise, [NaN, 0, 0])).rejects.toThrow('outside the scan');
  await expect(describeSurf(noise, [0, 0])).rejects.toThrow('triples');
  await expect(describeSurf(noise, points, { clamp: [0, 1e7] })).rejects.toThrow('32 bits');
  const vast = draw([4, 4, 4], [1000, 1000, 1000], () => 0);
  await expect(describeSurf(vast, [0, 0, 0, 3000, 3000, 0])).rejects.toThrow('is in mm');
});

it('stops when cancelled', async () => {
  await expect(describeSurf(noise, points, { signal: AbortSignal.abort() })).rejects.toThrow('aborted');
});

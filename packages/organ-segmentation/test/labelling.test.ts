import { pointPositions } from '@tomokit/pointcloud-features';
import { largestDifference } from '@tomokit/testing';
import { scalingAffine, voxelCount } from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { labelCoarseToFine } from '../src/coarse-to-fine.js';
import { labelDensely } from '../src/labelling.js';

const cellMm = 14;

/** Labels a field both ways. Each shape gives its depth in mm, and the logits change by 2 a millimetre. */
async function compare(size, spacing, shapes) {
  const grid = { size, affine: scalingAffine(spacing) };
  let queries = 0;
  async function source(voxels) {
    queries += voxels.length;
    const p = pointPositions({ grid, voxels });
    const logits = new Float32Array(voxels.length * (shapes.length + 1));
    for (let n = 0; n < voxels.length; n++)
      shapes.forEach(
        (depth, k) =>
          (logits[n * (shapes.length + 1) + k + 1] = 2 * depth(p[3 * n], p[3 * n + 1], p[3 * n + 2])),
      );
    return logits;
  }
  const quick = await labelCoarseToFine(grid, cellMm, source, {});
  const share = queries / voxelCount(grid);
  const dense = await labelDensely(voxelCount(grid), source, {});
  return { dense, share, difference: largestDifference(quick, dense) };
}

const ball = (a, b, c, radius) => (x, y, z) => radius - Math.hypot(x - a, y - b, z - c);

it('finds a ball, a thin sheet and a speck with a fraction of the queries', async () => {
  const sheet = (x, y, z) => Math.min(0.5 - Math.abs(x - 59.5), ball(59.5, 30, 30, 15)(x, y, z));
  const shapes = [ball(25, 30, 30, 16), sheet, ball(47.6, 64.4, 50, 1)];
  const { dense, share, difference } = await compare([110, 101, 30], [0.7, 0.7, 2], shapes);
  expect(new Set(dense).size).toBe(4);
  expect(difference).toBe(0);
  expect(share).toBeLessThan(0.15);
});

it('follows a thread that no margin betrays, from the organ that it leaves', async () => {
  const withThread = (x, y, z) => (y === 13 && z === 15 ? 50 : 50 * Math.sign(ball(8, 13, 15, 6.5)(x, y, z)));
  const { dense, difference } = await compare([60, 30, 30], [1, 1, 1], [withThread]);
  expect(dense[59 + 60 * (13 + 30 * 15)]).toBe(1);
  expect(difference).toBe(0);
});

it('equals dense labelling on grids of any size and spacing', async () => {
  const triple = (value) => fc.tuple(value, value, value);
  const spacings = triple(fc.constantFrom(0.4, 0.8, 1.5, 5));
  await fc.assert(
    fc.asyncProperty(triple(fc.integer({ min: 1, max: 20 })), spacings, async (size, spacing) => {
      expect((await compare(size, spacing, [ball(1, 2, 0, 5), ball(9, 7, 6, 4)])).difference).toBe(0);
    }),
    { seed: 1, numRuns: 25 },
  );
});

import fc from 'fast-check';
import { expect, it } from 'vitest';
import { applyAffine, blockMaxima, createRandom, createVolume, cropVolume } from '../src/index.js';

const random = createRandom(1);
const volume = createVolume(
  Int16Array.from({ length: 7 * 6 * 5 }, () => -1000 * random()),
  { size: [7, 6, 5], affine: [0, 2, 0, 5, 1, 0, 0.5, -3, 0, 0, 3, 1, 0, 0, 0, 1], space: 'RAS' },
);
const triple = (min, max) => fc.tuple(...[0, 1, 2].map(() => fc.integer({ min, max })));

it('gives the maximum of each block, at its centre', () => {
  const property = fc.property(triple(1, 4), triple(0, 2), (block, start) => {
    const size = volume.size.map((length, axis) => length - start[axis] - 1);
    const found = blockMaxima(volume, { block, start, size });
    const [nx, ny] = found.size;
    found.data.forEach((most, i) => {
      const index = [i % nx, Math.floor(i / nx) % ny, Math.floor(i / nx / ny)];
      const part = cropVolume(volume, {
        start: index.map((at, axis) => start[axis] + at * block[axis]),
        size: index.map((at, axis) => Math.min(block[axis], size[axis] - at * block[axis])),
      });
      expect(most).toBe(Math.max(...part.data));
      const middle = block.map((side) => (side - 1) / 2);
      expect(applyAffine(found.affine, index)).toEqual(applyAffine(part.affine, middle));
    });
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

it('refuses a box that leaves the volume', () => {
  expect(() => blockMaxima(volume, { block: [1, 1, 1], start: [1, 0, 0] })).toThrow('within the volume');
});

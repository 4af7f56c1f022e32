import { expect, it } from 'vitest';
import { scalingAffine, volumeOn } from '../src/index.js';
import { withAxesOf } from '../src/internal.js';

it.each([0, 1, 2, 3, 4, 5, 6, 7])('flips in place as into a copy, by the bits of %i', (bits) => {
  const size = [3, 4, 5];
  const volume = volumeOn(
    { size, affine: scalingAffine([1, 1, 1]) },
    new Float32Array(60).map((_, i) => i),
  );
  const grid = { size, affine: scalingAffine([1, 2, 4].map((bit) => (bits & bit ? -2 : 2))) };
  const copied = structuredClone(withAxesOf(volume, grid));
  const reused = withAxesOf(volume, grid, { reuse: true });
  expect(reused).toEqual(copied);
  expect(reused.data).toBe(volume.data);
});

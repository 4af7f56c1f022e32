import fc from 'fast-check';
import { createGrid, labelMapOn, voxelCount } from '../src/index.js';

export const runs = { seed: 1, numRuns: 40 };

export const sizes = (max: number) => fc.tuple(...[0, 1, 2].map(() => fc.integer({ min: 1, max })));

export const plainGrid = (size, [x, y, z] = [1, 1, 1]) =>
  createGrid({ size, affine: [x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1], space: 'RAS' });

/** Whole-number directions tie often, as at 45°. Most are sheared. */
export const affines = fc
  .tuple(fc.constantFrom(1, 2, 100), fc.noBias(fc.array(fc.nat(1000), { minLength: 12, maxLength: 12 })))
  .map(([most, draws]) =>
    draws.map((draw, i) => ((draw % (2 * most + 1)) - most) * [0.5, 0.5, 1.7, 9][i % 4]),
  )
  .filter(
    ([a, b, c, , d, e, f, , g, h, i]) =>
      Math.abs(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)) > 0.1,
  )
  .map((rows) => [...rows, 0, 0, 0, 1]);

export const axisOrders = ['012', '021', '102', '120', '201', '210'].flatMap((from) =>
  Array.from({ length: 8 }, (_, flips) => ({ from: [...from].map(Number), flips })),
);

export const indexOf = (i: number, [nx, ny]) => [i % nx, Math.floor(i / nx) % ny, Math.floor(i / (nx * ny))];

/** Every voxel has a value of its own. */
export const numbered = (grid) =>
  labelMapOn(
    grid,
    new Int32Array(voxelCount(grid)).map((_, i) => i + 1),
  );

/** The same anatomy in another axis order, moved one voxel at a time. */
export function storedAs(volume, { from, flips }) {
  const size = from.map((old) => volume.size[old]);
  const affine = volume.affine.slice();
  from.forEach((old, axis) => {
    const flipped = (flips >> axis) & 1;
    for (const row of [0, 4, 8]) {
      affine[row + axis] = (flipped ? -1 : 1) * volume.affine[row + old];
      affine[row + 3] += flipped * (size[axis] - 1) * volume.affine[row + old];
    }
  });
  const strides = [1, volume.size[0], volume.size[0] * volume.size[1]];
  const data = volume.data.map((_, i) => {
    const index = indexOf(i, size).map((at, axis) => ((flips >> axis) & 1 ? size[axis] - 1 - at : at));
    return volume.data[index.reduce((sum, at, axis) => sum + at * strides[from[axis]], 0)];
  });
  return { kind: volume.kind, size, affine, data };
}

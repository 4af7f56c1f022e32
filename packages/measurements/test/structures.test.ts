import {
  type Vec3,
  applyAffine,
  createGrid,
  createRandom,
  distanceBetween,
  labelMapOn,
  percentiles,
  volumeOn,
} from '@tomokit/volume';
import { expect, it } from 'vitest';
import { measureStructures } from '../src/index.js';

const size: Vec3 = [11, 9, 7];
const voxels = Array.from({ length: 11 * 9 * 7 }, (_, i): Vec3 => [
  i % 11,
  Math.floor(i / 11) % 9,
  Math.floor(i / 99),
]);

// Sheared grids, with head-foot along each array axis in turn.
it.each([
  [2, [0.7, 0.1, 0, 5, 0, 0.9, 0.4, -3, 0.1, 0, 2.5, 1], Int16Array],
  [1, [-0.7, 0.1, 0, 5, 0, 0.2, 3, -3, 0, -0.9, 0.2, 1], Float32Array],
  [0, [0, 0.1, 2, 5, 0.1, 0.9, 0, -3, 0.8, 0, 0.3, 1], Float64Array],
])('agrees with trying every voxel and pair, with slices across axis %i', (axis, rows, Type) => {
  const grid = createGrid({ size, affine: [...rows, 0, 0, 0, 1], space: 'RAS' });
  const random = createRandom(axis);
  const data = Type.from(voxels, () => 3000 * random() - 1000);
  const labels = Uint16Array.from(voxels, ([x, y, z]) =>
    Math.hypot(x - 5, y - 4, z - 3) < 3.5 ? 300 : random() < 0.1 ? 2 : 0,
  );
  const found = measureStructures(volumeOn(grid, data), labelMapOn(grid, labels));
  expect(found.map(({ label }) => label)).toEqual([2, 300]);
  for (const { label, voxels: count, intensity, maxDiameter, maxAxialDiameter } of found) {
    const own = voxels.filter((_, i) => labels[i] === label);
    const values = [...data].filter((_, i) => labels[i] === label).sort((a, b) => a - b);
    const mean = values.reduce((a, b) => a + b) / count;
    const sd = Math.sqrt(values.reduce((total, value) => total + (value - mean) ** 2, 0) / (count - 1));
    const ranked = [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1].map((share) => {
      const rank = share * (count - 1);
      return values[Math.floor(rank)] * (1 - (rank % 1)) + values[Math.ceil(rank)] * (rank % 1);
    });
    expect(Object.values(intensity)).toEqual([mean, sd, ...ranked].map((value) => expect.closeTo(value, 8)));
    const longest = (isPair: (a: Vec3, b: Vec3) => boolean) =>
      Math.max(
        ...own.flatMap((a) =>
          own
            .filter((b) => isPair(a, b))
            .map((b) => distanceBetween(applyAffine(grid.affine, a), applyAffine(grid.affine, b))),
        ),
      );
    expect(maxDiameter.lengthMm).toBeCloseTo(
      longest(() => true),
      9,
    );
    expect(maxAxialDiameter.lengthMm).toBeCloseTo(
      longest((a, b) => a[axis] === b[axis]),
      9,
    );
    expect(distanceBetween(...maxDiameter.ends)).toBe(maxDiameter.lengthMm);
  }
});

const row = createGrid({
  size: [5, 1, 1],
  affine: [2, 0, 0, 0, 0, 5, 0, 0, 0, 0, 10, 0, 0, 0, 0, 1],
  space: 'RAS',
});

it('passes over values that are not finite, and measures a single voxel', () => {
  const scan = volumeOn(row, Float32Array.of(3, NaN, 5, Infinity, 70000 * 2));
  const [some, none, one] = measureStructures(scan, labelMapOn(row, Uint8Array.of(1, 1, 1, 2, 3)));
  expect(some).toMatchObject({ voxels: 3, volumeMl: 0.3, intensity: { mean: 4, median: 4, max: 5 } });
  expect(Object.values(none.intensity)).toEqual(Array(9).fill(NaN));
  expect(one).toMatchObject({ intensity: { mean: 140000, sd: 0 }, maxDiameter: { lengthMm: 0 } });
});

it('refuses labels on another grid', () => {
  const other = labelMapOn({ ...row, size: [1, 5, 1] }, new Uint8Array(5));
  expect(() => measureStructures(volumeOn(row, new Uint8Array(5)), other)).toThrow(/grid/);
});

it.each([
  ['whole numbers', -5],
  ['one fraction after many whole numbers', -5.5],
])('describes a large label of %s', (_, last) => {
  const grid = createGrid({ size: [201, 100, 1], affine: row.affine, space: 'RAS' });
  const data = Float32Array.from({ length: 20100 }, (_, i) => (i === 20099 ? last : i % 100));
  const [{ intensity }] = measureStructures(
    volumeOn(grid, data),
    labelMapOn(grid, new Uint8Array(20100).fill(1)),
  );
  const mean = data.reduce((a, b) => a + b) / 20100;
  const sd = Math.sqrt(data.reduce((total, value) => total + (value - mean) ** 2, 0) / 20099);
  const [min, p5, median, max] = percentiles(data, [0, 5, 50, 100]);
  expect(intensity).toMatchObject({ mean, sd: expect.closeTo(sd, 9), min, p5, median, max });
});

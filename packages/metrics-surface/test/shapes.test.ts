import { applyAffine, createLabelMap, createRandom, distanceBetween, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { hausdorff95Mm, hausdorffMm, surfaceAreaMm2, surfaceDice } from '../src/index.js';

const size = [12, 10, 8];
const voxels = Array.from({ length: 960 }, (_, i) => [i % 12, Math.floor(i / 12) % 10, Math.floor(i / 120)]);
const mask = (isInside, affine = scalingAffine([1, 2, 3])) =>
  createLabelMap(Uint8Array.from(voxels, isInside), { size, affine, space: 'RAS' });
const dot = (place, affine) => mask((voxel) => voxel.join() === place.join(), affine);
const empty = mask(() => 0);

it('gives one voxel the area of an octahedron', () => {
  expect(surfaceAreaMm2(dot([0, 0, 0], scalingAffine([2, 2, 2])))).toBeCloseTo(4 * Math.sqrt(3), 12);
});

it('measures in millimetres', () => {
  const [a, b] = [dot([1, 1, 1]), dot([5, 1, 2])];
  expect([hausdorffMm(a, b), hausdorff95Mm(a, b)]).toEqual([5, 5]);
  expect([1, 5].map((toleranceMm) => surfaceDice(a, b, { toleranceMm }))).toEqual([0, 1]);
});

it("makes no border of the image's edge in HD95", () => {
  const [thin, thick] = [mask(([, , z]) => z < 2), mask(([, , z]) => z < 5)];
  expect(hausdorff95Mm(thin, thick)).toBe(9);
});

it('counts a neighbour as within 1 mm when the header rounds a rotation', () => {
  const [c, s] = [Math.fround(0.6), Math.fround(0.8)];
  const affine = [c, -s, 0, 90, s, c, 0, -70, 0, 0, 1, 0, 0, 0, 0, 1];
  expect(surfaceDice(dot([3, 3, 3], affine), dot([4, 3, 3], affine), { toleranceMm: 1 })).toBe(1);
});

it('tells a miss from two empty masks', () => {
  const scores = (a, b) => [hausdorffMm(a, b), hausdorff95Mm(a, b), surfaceDice(a, b, { toleranceMm: 1 })];
  expect(scores(dot([1, 1, 1]), empty)).toEqual([Infinity, Infinity, 0]);
  expect(scores(empty, dot([1, 1, 1]))).toEqual([Infinity, Infinity, 0]);
  expect(scores(empty, empty)).toEqual([NaN, NaN, NaN]);
});

it('refuses different grids, the background and a missing tolerance', () => {
  const other = mask(() => 0, scalingAffine([1, 1, 1]));
  for (const metric of [hausdorffMm, hausdorff95Mm, surfaceDice])
    expect(() => metric(empty, other, { toleranceMm: 1 })).toThrow(
      expect.objectContaining({ code: 'grid-mismatch' }),
    );
  expect(() => hausdorffMm(empty, empty, { label: 0 })).toThrow(/from 1 up/);
  expect(() => surfaceDice(empty, empty, {})).toThrow(/tolerance/);
});

it('agrees with a search of all pairs, also under gantry tilt', () => {
  fc.assert(
    fc.property(fc.nat(), fc.double({ min: -1, max: 1, noNaN: true }), (seed, shear) => {
      const random = createRandom(seed);
      const affine = [0.7, 0, 0, 5, 0, 0.9, shear, -3, 0, 0, 2, 8, 0, 0, 0, 1];
      const blob = () => {
        const centre = size.map((n) => n * random());
        const radius = 2 + 4 * random();
        return mask((voxel) => distanceBetween(voxel, centre) < radius || random() < 0.003, affine);
      };
      const [a, b] = [blob(), blob()];
      const points = ({ data }) =>
        voxels.filter((_, i) => data[i]).map((voxel) => applyAffine(affine, voxel));
      const directed = (from, to) =>
        Math.max(...from.map((p) => Math.min(...to.map((q) => distanceBetween(p, q)))));
      expect(hausdorffMm(a, b)).toBeCloseTo(
        Math.max(directed(points(a), points(b)), directed(points(b), points(a))),
        9,
      );
    }),
    { seed: 1, numRuns: 40 },
  );
});

it('wants the label where there are several, also one on each side', () => {
  const [one, two] = [1, 2].map((label) => ({ ...empty, data: empty.data.with(0, label) }));
  for (const metric of [hausdorffMm, hausdorff95Mm, surfaceDice])
    expect(() => metric(one, two, { toleranceMm: 1 })).toThrow('as in { label: 1 }');
  expect([hausdorffMm(two, two), hausdorffMm(one, two, { label: 1 })]).toEqual([0, Infinity]);
});

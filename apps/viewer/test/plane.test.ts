import { views } from '@tomokit/report/internal';
import { applyAffine, createGrid, distanceBetween } from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { indexOf, planeOf, slabAt } from '../src/display/plane.js';

const size = [20, 30, 10];
const gridWith = ([a, b, c, d, e, f]) =>
  createGrid({ size, affine: [0.8, a, b, 5, c, 0.9, d, -7, e, f, 2, 3, 0, 0, 0, 1], space: 'RAS' });
const upright = gridWith([0, 0, 0, 0, 0, 0]);
const near = (values) => values.map((value) => expect.closeTo(value, 6));

it('shows any oblique or sheared slab true to scale, with each voxel where a click finds it', () => {
  const skews = fc.array(fc.double({ min: -0.3, max: 0.3, noNaN: true }), { minLength: 6, maxLength: 6 });
  const voxels = fc.tuple(...size.map((length) => fc.nat(length - 1)));
  const property = fc.property(
    skews,
    voxels,
    fc.constantFrom(...views),
    fc.nat(30),
    (skew, voxel, view, slabMm) => {
      const grid = gridWith(skew);
      const point = applyAffine(grid.affine, voxel);
      const plane = planeOf(
        grid,
        view,
        slabAt(grid, view, point, slabMm),
        { focus: [9, 1, 4], zoom: 2 },
        [500, 300],
      );
      const [a, b, c, d, e, f] = plane.transform;
      const [u, v] = [voxel[view.across] + 0.5, voxel[view.down] + 0.5];
      const [x, y] = [a * u + c * v + e, b * u + d * v + f];
      expect(plane.toPixel(point)).toEqual(near([x, y]));
      expect(indexOf(grid, plane.toWorld([x, y], point))).toEqual(near(voxel));
      expect(distanceBetween(plane.toWorld([x + 30, y + 40], point), point) * plane.pixelsPerMm).toBeCloseTo(
        50,
      );
    },
  );
  fc.assert(property, { seed: 1 });
});

it.each(views)('hangs the $title view as its letters say', (view) => {
  const plane = planeOf(upright, view, { first: 0, count: 1 }, { focus: [0, 0, 0], zoom: 1 }, [100, 100]);
  const towards = { R: [1, 0, 0], L: [-1, 0, 0], A: [0, 1, 0], P: [0, -1, 0], S: [0, 0, 1], I: [0, 0, -1] };
  const sides = [...view.letters].map((letter) =>
    plane.toPixel(towards[letter]).map((at) => Math.sign(at - 50)),
  );
  expect(sides.join(' ')).toBe('-1,0 1,0 0,-1 0,1');
});

it('cuts a sphere at the near face of a slab, which ends with the scan', () => {
  const slab = slabAt(upright, views[0], [5, -7, 5], 10);
  expect(slab).toEqual({ first: 0, count: 4 });
  const plane = planeOf(upright, views[0], slab, { focus: [0, 0, 0], zoom: 1 }, [100, 100]);
  // The slab ends at 10 mm.
  const radiusAt = (z) => plane.cut({ centre: [0, 0, z], radiusMm: 5 })?.radius / plane.pixelsPerMm;
  expect([7, 13, 15.1].map(radiusAt)).toEqual([...near([5, 4]), NaN]);
});

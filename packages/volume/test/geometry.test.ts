import { largestDifference } from '@tomokit/testing';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  applyAffine,
  assertSameGrid,
  axisCodes,
  createGrid,
  createVolume,
  cropVolume,
  invertAffine,
  labelMapOn,
  multiplyAffines,
  reorientLike,
  resampleLabels,
  scalingAffine,
  toClosestRas,
  volumeOn,
  withSpacing,
} from '../src/index.js';
import { affines, axisOrders, indexOf, numbered, plainGrid, runs, sizes, storedAs } from './arbitraries.js';
import scipy from './fixtures/scipy.json';

const grids = fc.record({ size: sizes(5), affine: affines, space: fc.constant('RAS') }).map(createGrid);
const numbers = (text: string) => Float64Array.from(text.split(' '), Number);

/** Each voxel of `moved` must be where the voxel with its number was in `original`. */
function expectUnmoved(moved, original) {
  const positions = (volume, indices) =>
    indices.flatMap((i) => applyAffine(volume.affine, indexOf(i, volume.size)));
  const was = positions(
    original,
    [...moved.data].map((value) => value - 1),
  );
  expect(largestDifference(positions(moved, [...moved.data.keys()]), was)).toBeLessThan(1e-9);
}

describe('grids', () => {
  it('invert', () => {
    fc.assert(
      fc.property(grids, ({ affine }) => {
        expect(
          largestDifference(multiplyAffines(affine, invertAffine(affine)), scalingAffine([1, 1, 1])),
        ).toBeLessThan(1e-8);
      }),
      runs,
    );
  });

  it('turn LPS into RAS, and refuse what cannot be placed', () => {
    const options = { size: [1, 1, 2], affine: scalingAffine([1, 2, 3], [4, 5, 6]), space: 'LPS' };
    expect(applyAffine(createGrid(options).affine, [1, 1, 1])).toEqual([-5, -7, 9]);
    expect(() => createGrid({ ...options, space: undefined })).toThrow("name the affine's space");
    expect(() => createGrid({ ...options, affine: scalingAffine([1, 0, 1]) })).toThrow('singular');
    expect(() => createVolume(new Uint8Array(3), options)).toThrow('3 values do not fill');
  });

  it('are the same despite rounding, but not after a shift, a flip or a far corner drifting', () => {
    const grid = plainGrid([500, 4, 1]);
    const against = (scale, shift?) => () =>
      assertSameGrid(grid, { ...grid, affine: scalingAffine(scale, shift) });
    expect(against([1.00001, 1, 1], [0.001, 0, 0])).not.toThrow();
    expect(against([1, 1, 1], [0, 0.5, 0])).toThrow('0.50 mm apart');
    expect(against([-1, 1, 1], [499, 0, 0])).toThrow('500.00 mm apart');
    expect(against([1.002, 1, 1])).toThrow('1.00 mm apart');
    expect(() => assertSameGrid(grid, plainGrid([4, 500, 1]))).toThrow(
      '500×4×1 voxels and the other 4×500×1',
    );
  });

  it('keep their box at another spacing', () => {
    const coarse = withSpacing(plainGrid([10, 9, 2]), [2.1, 3, 50]);
    expect(coarse).toEqual({ size: [5, 3, 1], affine: scalingAffine([2, 3, 2], [0.5, 1, 0.5]) });
    expect(() => withSpacing(coarse, [1, 0, 1])).toThrow('three positive lengths');
  });
});

describe('reorienting', () => {
  it('names axes as nibabel does, oblique and sheared ones too', () => {
    for (const [codes, affine] of scipy.orientations) expect(axisCodes(numbers(affine))).toBe(codes);
  });

  it('gives the same voxels from all 48 axis orders, moves none, and is undone exactly', () => {
    fc.assert(
      fc.property(grids, (grid) => {
        const original = numbered(grid);
        const expected = toClosestRas(original);
        expect(axisCodes(expected.affine)).toBe('RAS');
        for (const order of axisOrders) {
          const stored = storedAs(original, order);
          const ras = toClosestRas(stored);
          expect([ras.size, ras.data]).toEqual([expected.size, expected.data]);
          expectUnmoved(ras, original);
          expect(reorientLike(ras, stored)).toEqual(stored);
        }
      }),
      runs,
    );
  });

  it.each([Uint8Array, Int16Array, Float32Array, Float64Array])(
    'moves volumes larger than a block: %o',
    (Type) => {
      const data = Type.from({ length: 65 * 33 * 3 + 1 }, (_, i) => (i % 251) - 9.5).subarray(1);
      const original = volumeOn(plainGrid([65, 33, 3]), data);
      for (const order of axisOrders.filter(({ flips }) => [1, 2, 3, 5].includes(flips))) {
        const stored = storedAs(original, order);
        expect(largestDifference(toClosestRas(stored).data, data)).toBe(0);
        expect(largestDifference(reorientLike(original, stored).data, stored.data)).toBe(0);
      }
    },
  );

  it("copies nothing that is already RAS, and gives a file's geometry back only to its own grid", () => {
    const ras = numbered(plainGrid([2, 3, 4]));
    expect(toClosestRas(ras)).toBe(ras);
    const stored = { ...storedAs(ras, axisOrders[13]), source: { qformCode: 1 } };
    expect(toClosestRas(stored).source).toBeUndefined();
    expect(reorientLike(ras, stored).source).toBe(stored.source);
    expect(() => reorientLike(ras, plainGrid([2, 3, 4], [1, 1, 2]))).toThrow('the two grids differ');
  });
});

describe('cropVolume', () => {
  it('keeps voxels where they are', () => {
    fc.assert(
      fc.property(affines, sizes(3), sizes(3), (affine, start, size) => {
        const original = numbered(createGrid({ size: [6, 7, 8], affine, space: 'RAS' }));
        const crop = cropVolume(original, { start, size });
        expect([crop.size, crop.data[0]]).toEqual([size, 1 + start[0] + 6 * start[1] + 42 * start[2]]);
        expectUnmoved(crop, original);
      }),
      runs,
    );
  });

  it('pads only when asked', () => {
    const volume = numbered(plainGrid([2, 1, 1]));
    const box = { start: [-1, 0, 0], size: [4, 2, 1] };
    expect(() => cropVolume(volume, box)).toThrow('leaves the volume');
    expect([...cropVolume(volume, { ...box, fill: 9 }).data]).toEqual([9, 1, 2, 9, 9, 9, 9, 9]);
    expect([...cropVolume(volume, { start: [5, 0, 0], size: [2, 1, 1], fill: 0 }).data]).toEqual([0, 0]);
  });
});

describe('resampleLabels', () => {
  it('matches SciPy on an oblique grid', () => {
    const digits = (text: string) => Uint8Array.from(text, Number);
    const labels = labelMapOn(plainGrid(scipy.size), digits(scipy.labels));
    const grid = { size: scipy.size, affine: numbers(scipy.mapping) };
    expect(resampleLabels(labels, grid).data).toEqual(digits(scipy.resampled));
  });

  it('settles ties alike in all 48 axis orders', () => {
    const labels = numbered(plainGrid([4, 2, 2], [0.3, 0.7, 1.1]));
    const halved = withSpacing(labels, [0.6, 1.4, 2.2]);
    for (const order of axisOrders)
      expect([...resampleLabels(storedAs(labels, order), halved).data]).toEqual([14, 16]);
  });
});

import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createLabelMap, scalingAffine } from '../src/index.js';
import { countingSort, forEachRun } from '../src/internal.js';

const sparseLabel = fc.oneof({ arbitrary: fc.constant(0), weight: 12 }, fc.integer({ min: 1, max: 2 }));

it('visits runs that make up the label map, whatever its type and its place in a buffer', () => {
  const property = fc.property(
    fc.constantFrom(Uint8Array, Uint16Array, Int32Array),
    fc.nat(3),
    fc.integer({ min: 1, max: 20 }),
    fc.array(sparseLabel, { minLength: 123, maxLength: 123 }),
    (Type, offset, width, values) => {
      const data = Type.from(values).subarray(offset, offset + 6 * width);
      const labels = createLabelMap(data, {
        size: [width, 3, 2],
        affine: scalingAffine([1, 1, 1]),
        space: 'RAS',
      });
      const drawn = new Type(data.length);
      forEachRun(labels, ({ label, x, y, z, length }) => {
        const first = x + width * (y + 3 * z);
        expect(x + length).toBeLessThanOrEqual(width);
        if (x + length < width) expect(data[first + length]).not.toBe(label);
        drawn.fill(label, first, first + length);
      });
      expect(drawn).toEqual(data);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('sorts by counting as a stable sort does', () => {
  const property = fc.property(fc.array(fc.oneof(fc.nat(3), fc.nat(65_535)), { maxLength: 50 }), (keys) => {
    const items = [...keys.keys()];
    expect([...countingSort(Int32Array.from(items), (i) => keys[i])]).toEqual(
      items.sort((a, b) => keys[a] - keys[b]),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

import { views } from '@tomokit/report/internal';
import { blockMaxima, createGrid, labelMapOn, perAxis, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { silhouettesOf } from '../src/display/silhouettes.js';

const size = [5, 4, 6];
const grid = createGrid({ size, affine: scalingAffine([1, 1, 1]), space: 'RAS' });
const boxesOf = (flat) => Array.from({ length: flat.length / 4 }, (_, i) => flat.slice(4 * i, 4 * i + 4));

it("gives each label the projection of its own mask, and that projection's border", () => {
  const voxels = fc.array(fc.constantFrom(0, 0, 0, 0, 1, 2, 200), { minLength: 120, maxLength: 120 });
  const slabs = fc.record({ first: fc.nat(1), count: fc.integer({ min: 1, max: 3 }) });
  const property = fc.property(voxels, fc.constantFrom(...views), slabs, (values, view, slab) => {
    const found = silhouettesOf(labelMapOn(grid, Uint8Array.from(values)), view, slab);
    const [columns, rows] = [size[view.across], size[view.down]];
    for (const label of [1, 2, 200]) {
      const mask = labelMapOn(
        grid,
        Uint8Array.from(values, (value) => +(value === label)),
      );
      const { data } = blockMaxima(mask, {
        start: perAxis((axis) => (axis === view.through ? slab.first : 0)),
        size: size.with(view.through, slab.count),
        block: [1, 1, 1].with(view.through, slab.count),
      });
      const { area = [], outline = [] } = found.find((one) => one.label === label) ?? {};
      const covered = new Uint8Array(data.length);
      for (const [x, y, width] of boxesOf(area)) covered.fill(1, y * columns + x, y * columns + x + width);
      expect(covered).toEqual(data);

      const at = (x, y) => (x >= 0 && x < columns && data[y * columns + x]) || 0;
      const border = [];
      for (let y = 0; y <= rows; y++)
        for (let x = 0; x <= columns; x++) {
          if (at(x, y) !== at(x, y - 1)) border.push([x, y, 1, 0]);
          if (at(x, y) !== at(x - 1, y)) border.push([x, y, 0, 1]);
        }
      expect(boxesOf(outline).sort()).toEqual(border.sort());
    }
  });
  fc.assert(property, { seed: 1 });
});

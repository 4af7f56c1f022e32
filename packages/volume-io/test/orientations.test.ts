import { join } from 'node:path';
import { largestDifference, scratchFolder } from '@tomokit/testing';
import {
  createVolume,
  multiplyAffines,
  reorientLike,
  scalingAffine,
  toClosestRas,
  toLabelMap,
} from '@tomokit/volume';
import { expect, it } from 'vitest';
import { decodeVolume, encodeVolume } from '../src/index.js';
import { readVolume, readVolumeInfo, writeVolume } from '../src/node.js';

const size = [4, 3, 2];
const data = Int16Array.from({ length: 24 }, (_, i) => i);
const oblique = [0.48, -0.224, 0, 10, 0.14, 0.768, 0, -20, 0, 0, 2, 30, 0, 0, 0, 1];
const sheared = oblique.with(6, 0.5);

/** The grids that hold the phantom's voxels in each of the 48 orders. */
function storageOrders(phantom) {
  return ['012', '021', '102', '120', '201', '210'].flatMap((order) =>
    Array.from({ length: 8 }, (_, flips) => {
      const toPhantom = scalingAffine([0, 0, 0]);
      [...order].map(Number).forEach((old, axis) => {
        const isFlipped = (flips >> axis) & 1;
        toPhantom[4 * old + axis] = isFlipped ? -1 : 1;
        toPhantom[4 * old + 3] = isFlipped * (size[old] - 1);
      });
      return { size: [...order].map((old) => size[old]), affine: multiplyAffines(phantom.affine, toPhantom) };
    }),
  );
}

it.each([
  ['nifti', oblique],
  ['nifti', sheared],
  ['nrrd', sheared],
  ['metaimage', sheared],
])("%#: a mask made in RAS returns to its scan's grid in all 48 orders, as %s", async (format, affine) => {
  const phantom = createVolume(data, { size, affine, space: 'RAS' });
  const stored = async (volume) => decodeVolume(await encodeVolume(volume, { format, compress: false }));
  for (const grid of storageOrders(phantom)) {
    const scan = await stored(reorientLike(phantom, grid));
    const inRas = toClosestRas(scan);
    expect(inRas.data).toEqual(data);
    expect(largestDifference(inRas.affine, affine)).toBeLessThan(1e-5);
    const mask = await stored(reorientLike(toLabelMap(inRas), scan));
    expect([mask.size, [...mask.data], mask.source]).toEqual([scan.size, [...scan.data], scan.source]);
    expect(largestDifference(mask.affine, scan.affine)).toBeLessThan(1e-12);
  }
});

it.each(['nrrd', 'nhdr', 'mha', 'MHD'])('in a .%s file, shear is kept and reported', async (ending) => {
  const path = join(scratchFolder(), `a b.${ending}`);
  await writeVolume(path, createVolume(data, { size, affine: sheared, space: 'RAS' }));
  const { affine, findings } = await readVolumeInfo(path);
  expect(largestDifference(affine, sheared)).toBeLessThan(1e-12);
  expect([findings[0].code, (await readVolume(path)).data]).toEqual(['shear', data]);
});

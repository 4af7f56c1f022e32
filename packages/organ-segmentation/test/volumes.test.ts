import { dataPath, describeWithData } from '@tomokit/testing';
import { createGrid, labelMapOn, scalingAffine, toClosestRas, volumeOn } from '@tomokit/volume';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { checkHounsfield } from '../src/index.js';
import { measureOrgans } from '../src/organ-volumes.js';

const names = ['background', 'kidneys'];
// The spine is at x = 20: neither the middle of the scan nor the world's origin.
const grid = createGrid({ size: [70, 8, 8], affine: scalingAffine([5, 5, 5], [300, 0, 0]), space: 'RAS' });
const draw = (Type, valueAt) =>
  new Type(70 * 64).map((_, i) => valueAt(i % 70, Math.floor(i / 70) % 8, Math.floor(i / 560)));
const scan = volumeOn(
  grid,
  draw(Int16Array, (x) => (Math.abs(x - 20) < 3 ? 400 : 40)),
);

/** Each kidney is a bar from one x to another, 4 voxels across, and up to slice `top`. */
function sidesOf(...bars) {
  const data = draw(Uint8Array, (x, y, z) =>
    bars.some(([from, to, top = 5]) => x >= from && x < to && y >= 2 && y < 6 && z >= 2 && z <= top),
  );
  return measureOrgans(labelMapOn(grid, data), names, scan)[0].sides;
}

it('measures each kidney, and flags only the one that is cut', () => {
  expect(sidesOf([3, 13], [28, 36, 7])).toEqual({
    left: { voxels: 160, volumeMl: expect.closeTo(20), cutByEdge: false },
    right: { voxels: 192, volumeMl: expect.closeTo(24), cutByEdge: true },
  });
});

it('puts a single kidney on its side of the spine', () => {
  expect(sidesOf([25, 34])).toMatchObject({ left: { voxels: 0 }, right: { voxels: 144 } });
  expect(sidesOf([4, 14])).toMatchObject({ left: { voxels: 160 }, right: { voxels: 0 } });
  expect(sidesOf()).toMatchObject({ left: { voxels: 0 }, right: { voxels: 0 } });
});

it('parts a horseshoe kidney at the spine', () => {
  expect(sidesOf([5, 35])).toMatchObject({ left: { voxels: 240 }, right: { voxels: 240 } });
});

describeWithData('on real anatomy', () => {
  it("parts the kidneys as AMOS's readers did", async () => {
    const amos = toClosestRas(await readLabelMap(dataPath('ct/shapes/amos_0013.nii.gz')));
    const counts = new Int32Array(16);
    const data = new Uint8Array(amos.data.length);
    for (let i = 0; i < data.length; i++) {
      counts[amos.data[i]]++;
      if (amos.data[i] === 2 || amos.data[i] === 3) data[i] = 1;
    }
    const { left, right } = measureOrgans(labelMapOn(amos, data), names, volumeOn(amos, data))[0].sides;
    expect([right.voxels, left.voxels]).toEqual([counts[2], counts[3]]);
  });

  it.each([
    ['ct/unlabelled/HCC_048_ct.nii.gz', []],
    ['ct/unlabelled/s0174_ct.nii.gz', ['windowed']],
    ['mra/vtrails_ica_01.nii.gz', ['not-hounsfield']],
  ])('finds in %s: %o', async (file, codes) => {
    expect(checkHounsfield(await readVolume(dataPath(file))).map(({ code }) => code)).toEqual(codes);
  });
});

/** @module-tag long */
import { decodeSafetensors } from '@tomokit/model-file';
import { dataPath, describeWithData, largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { isSameGrid, volumeOn } from '@tomokit/volume';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { beforeAll, expect, it } from 'vitest';
import { cannyEdges, describeSurf, findContours } from '../src/index.js';

const golden = (name) => dataPath('golden/sconet', name);

function countDifferences(a, b) {
  let count = 0;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) count++;
  return count;
}

/** The authors enlarge a small scan, and put 0 HU where that reads past its end. */
function enlargeAsAuthors({ data, size: [nx, ny, nz] }, grid) {
  const enlarged = new Float32Array(256 * 256 * nz);
  for (let i = 0; i < enlarged.length; i++) {
    const x = Math.round(((i & 255) * nx) / 256);
    const y = Math.round((((i >> 8) & 255) * ny) / 256);
    if (x < nx && y < ny) enlarged[i] = data[x + nx * (y + ny * (i >> 16))];
  }
  return volumeOn(grid, enlarged);
}

describeWithData("the authors' programs", () => {
  beforeAll(() => useTestBackend());

  it('find the same contours in a slab that is halved', async () => {
    const expected = await readLabelMap(golden('slab-contours.nii.gz'));
    const { grid, voxels } = await findContours(await readVolume(golden('slab.nii.gz')), {
      maxSliceSize: 64,
    });
    const mask = new Uint8Array(expected.data.length);
    for (const voxel of voxels) mask[voxel] = 1;
    expect(isSameGrid(grid, expected)).toBe(true);
    expect(countDifferences(mask, expected.data)).toBeLessThanOrEqual(1e-4 * 16_621);
  });

  it('find the same contours in a whole CT, given their enlarged copy of it', async () => {
    const expected = await readLabelMap(golden('ct-contours.nii.gz'));
    const edges = await cannyEdges(enlargeAsAuthors(await readVolume(golden('ct.nii.gz')), expected));
    expect(countDifferences(edges.data, expected.data)).toBeLessThanOrEqual(1e-4 * 868_262);
  });

  it.each(['slab', 'ct'])('give the same descriptors in the %s', async (name) => {
    const { tensors } = decodeSafetensors(await readBytes(golden(`${name}-surf.safetensors`)));
    const descriptors = await describeSurf(await readVolume(golden(`${name}.nii.gz`)), tensors.world.data);
    expect(largestDifference(descriptors, tensors.descriptor.data)).toBeLessThan(0.05);
  });
});

import { volumeReader } from '@tomokit/spline-deform';
import { useTestBackend } from '@tomokit/testing/backends';
import { nnUnetAugmentation } from '@tomokit/transforms';
import { createRandom, labelMapOn, scalingAffine, volumeOn } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { centresByLabel, centresByWeight, drawPatchBox, sampleBatch } from '../src/index.js';

const grid = { size: [40, 30, 6], affine: scalingAffine([1, 1, 3]) };
const speck = 33 + 40 * (4 + 30 * 5);
const labels = labelMapOn(
  grid,
  new Uint8Array(7200)
    .fill(1, 50, 650)
    .fill(9, 700, 720)
    .fill(3, speck, speck + 1),
);
const channels = [10, -1].map((factor) =>
  volumeOn(
    grid,
    Int16Array.from(labels.data, (label) => factor * label),
  ),
);
const patchVoxels = [8, 6, 2];

beforeAll(() => useTestBackend());

it('lists the voxels of each label, spread evenly', () => {
  const lists = centresByLabel(labels, { count: 60, ignore: 9 });
  expect(lists.map((list) => [...list].map((voxel) => Math.floor((voxel - 50) / 10)))).toEqual([
    [...Array(60).keys()],
    [Math.floor((speck - 50) / 10)],
  ]);
  expect([...centresByLabel(labels)[2]]).toEqual([...Array(20).keys()].map((i) => 700 + i));
});

it('lists voxels in proportion to their weights', () => {
  const [list] = centresByWeight(labels, { count: 7830 });
  const counts = [0, 1, 3, 9].map((label) => list.filter((voxel) => labels.data[voxel] === label).length);
  expect(counts).toEqual([0, 6000, 30, 1800]);
  expect(() => centresByWeight(channels[1])).toThrow('not negative');
});

it('draws every box that fits, and puts a short scan in the middle', () => {
  const random = createRandom(1);
  const starts = Array.from({ length: 200 }, () =>
    drawPatchBox(random, grid, { size: [38, 30, 11] }).start.join(),
  );
  expect(new Set(starts)).toEqual(new Set(['0,0,-2', '1,0,-2', '2,0,-2']));
});

it('stacks channels last, and meets a label of one voxel as often as a large one', async () => {
  const batch = await sampleBatch([{ channels, labels }], createRandom(2), { patchVoxels, batchSize: 300 });
  expect([batch.images.shape, batch.labels.shape]).toEqual([
    [300, 2, 6, 8, 2],
    [300, 2, 6, 8],
  ]);
  expect(
    batch.labels.data.every(
      (label, i) => batch.images.data[2 * i] === 10 * label && batch.images.data[2 * i + 1] === -label,
    ),
  ).toBe(true);
  const aimed = batch.patches.filter(({ onForeground }) => onForeground);
  expect(aimed.filter(({ labels }) => labels.data.some(Boolean))).toHaveLength(100);
  expect(aimed.filter(({ labels }) => labels.data.includes(3)).length / 100).toBeCloseTo(1 / 3, 0.6);
});

it('gives one batch for one seed, from memory or through readers, and changes no scan', async () => {
  const reader = (volume) => volumeReader(volume, { read: (start, end) => volume.data.subarray(start, end) });
  const options = { patchVoxels, batchSize: 16, augmentation: nnUnetAugmentation(patchVoxels) };
  const before = structuredClone(channels);
  const read = await sampleBatch(
    [{ channels: channels.map(reader), labels: reader(labels) }],
    createRandom(3),
    options,
  );
  const held = await sampleBatch([{ channels, labels }], createRandom(3), options);
  expect([read.images, read.labels, channels]).toEqual([held.images, held.labels, before]);
  expect(held.images.data.every(Number.isFinite)).toBe(true);
});

it('samples a scan with no label anywhere, and refuses a missing channel', async () => {
  const empty = { channels, labels: labelMapOn(grid, new Uint8Array(7200)) };
  const { patches } = await sampleBatch([empty], createRandom(), { patchVoxels, foregroundShare: 1 });
  expect(patches.map(({ onForeground }) => onForeground)).toEqual([false, false]);
  const short = { channels: channels.slice(1), labels };
  await expect(sampleBatch([empty, short], createRandom(), { patchVoxels })).rejects.toThrow(
    'has 1 channels',
  );
});

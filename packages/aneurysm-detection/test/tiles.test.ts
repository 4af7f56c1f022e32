import { planTiles } from '@tomokit/patch-sampler';
import { dataPath, describeWithData, largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { coveringGrid, createRandom, distanceBetween, drawNormal, scalingAffine } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { beforeAll, expect, it } from 'vitest';
import { tilesNearBlood } from '../src/choose-tiles.js';
import { aneurysmPresets } from '../src/index.js';
import { isolateBrain } from '../src/preprocess.js';
import { brightnessModel, detect, mapValues, paint } from './scans.js';

beforeAll(() => useTestBackend());

/** With a fifth of the artery's contrast, far from it, and on a tile's corner, edge or face. */
const dimSacs = [
  [9.7, 29.7, 9.7],
  [29.7, 29.7, 15],
  [29.7, 15, 5],
];
const scan = paint([80, 80, 40], scalingAffine([0.5, 0.5, 0.5]), (point) => {
  if (Math.hypot(point[1] - 5, point[2] - 5) < 2) return 500;
  return dimSacs.some((centre) => distanceBetween(centre, point) < 1.5) ? 180 : 100;
});
const model = brightnessModel(0.19, { voxelMm: 0.625, tileVoxels: 20, marginVoxels: 2, minVolumeMm3: 5 });

it('gives what all tiles give, dim sacs included, and says where it searched', async () => {
  const [some, all] = [await detect(model, scan), await detect(model, scan, { allTiles: true })];
  expect([some.tiles, all.tiles]).toEqual([
    { run: 18, all: 32 },
    { run: 32, all: 32 },
  ]);
  expect(all.detections).toHaveLength(4);
  expect(some.detections).toEqual(all.detections);
  expect(all.searched.data.includes(0)).toBe(false);
  const expected = all.probability.data.map((p, i) => p * some.searched.data[i]);
  expect(largestDifference(some.probability.data, expected)).toBe(0);
  const share = some.searched.data.reduce((sum, value) => sum + value) / scan.data.length;
  expect(share).toBeGreaterThan(0.85 * (18 / 32));
});

it('runs no tile for noise of a fifth of the tissue, or for single bright voxels', async () => {
  const random = createRandom(1);
  const noisy = mapValues(scan, (value, i) => (i % 9973 ? value + 20 * drawNormal(random) : 1e5));
  expect((await detect(model, noisy)).tiles.run).toBe(18);
});

it('keeps dim sacs in a scan whose large arteries are very bright', async () => {
  const vivid = mapValues(scan, (value, i) => (i < 80 ? 0 : value === 500 ? 2000 : value));
  expect((await detect(model, vivid)).tiles.run).toBe(18);
});

describeWithData('on a real head', () => {
  it("needs under a fifth of the paper's tiles", { tags: 'long' }, async () => {
    const { processing } = aneurysmPresets.paper;
    const brain = await isolateBrain(await readVolume(dataPath('mra/tof_head_1p5T.nii.gz')), 'default');
    const grid = coveringGrid(brain.mask, [0.4, 0.4, 0.4]);
    const all = planTiles(grid.size, processing);
    expect(all).toHaveLength(1536);
    const { length } = await tilesNearBlood(all, grid, brain, processing);
    expect(length).toBeGreaterThan(150);
    expect(length).toBeLessThan(300);
  });
});

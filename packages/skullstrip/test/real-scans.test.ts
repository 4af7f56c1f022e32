/** @module-tag long */
import { dataPath, describeWithData } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import {
  createRandom,
  cropVolume,
  drawNormal,
  spacingMm,
  squaredDistanceTransform,
  valueRange,
  volumeOn,
} from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { beforeAll, expect, it } from 'vitest';
import { stripSkull } from '../src/index.js';
import { keptShare, outerShell, scanOf, valueAt } from './measures.js';

/** Between this head's air (4) and its tissue (85). */
const skinLevel = 30;

/** Picks the voxels over half the maximum in a central box, given in the full scan's indices. */
function centralArteries(scan, stride = 1) {
  const half = valueRange(scan.data)[1] / 2;
  const [width, height] = scan.size;
  return (index) => {
    if (scan.data[index] <= half) return false;
    const [i, j] = [stride * (index % width), stride * (Math.floor(index / width) % height)];
    return i >= 130 && i <= 380 && j >= 150 && j <= 380;
  };
}

describeWithData('a real time-of-flight head', () => {
  let head, coarse, shell, result;
  beforeAll(async () => {
    await useTestBackend();
    head = await readVolume(dataPath('mra', 'tof_head_1p5T.nii.gz'));
    result = await stripSkull(head);
    const spacing = spacingMm(head.affine).map((mm, axis) => mm * [3, 3, 2][axis]);
    coarse = scanOf([171, 171, 53], spacing, (x, y, z) => valueAt(head, 3 * x, 3 * y, 2 * z));
    shell = outerShell(coarse, skinLevel);
  });

  it('keeps 99.5% of the central arteries and under 5% of the outer 4 mm', () => {
    expect(keptShare(result.mask, centralArteries(head))).toBeGreaterThanOrEqual(0.995);
    expect(keptShare(result.mask, outerShell(head, skinLevel))).toBeLessThan(0.05);
  });

  const random = createRandom(0);
  it.each([
    ['a coarser spacing', (value) => value],
    ['another intensity scale', (value) => value / 700 - 0.2],
    ['a few very bright voxels', (value, i) => (i % 10007 === 0 ? 30000 : value)],
    ['a zeroed background', (value) => (value > 25 ? value : 0)],
    ['brighter fat', (value) => Math.max(value, 2 * value - 100)],
    ['more noise', (value) => Math.hypot(value + 8 * drawNormal(random), 8 * drawNormal(random))],
    ['a strong bias field', (value, i) => value * Math.exp((i % 171) / 171 - 0.5)],
  ])('does so with %s', async (_, change) => {
    const { mask } = await stripSkull(volumeOn(coarse, coarse.data.map(change)));
    expect(keptShare(mask, centralArteries(coarse, 3))).toBeGreaterThanOrEqual(0.995);
    expect(keptShare(mask, shell)).toBeLessThan(0.05);
  });

  it('keeps as much however much air there is', async () => {
    const padded = scanOf([231, 231, 53], spacingMm(coarse.affine), (x, y, z) =>
      valueAt(coarse, x - 30, y - 30, z),
    );
    const tight = cropVolume(coarse, { start: [18, 0, 0], size: [136, 165, 53] });
    for (const scan of [padded, tight])
      expect(Math.abs((await stripSkull(scan)).keptMl / result.keptMl - 1)).toBeLessThan(0.1);
  });

  it('is not cut a second time', async () => {
    expect((await stripSkull(result.stripped)).cut).toBe(false);
  });

  it('is left uncut under a tight brain mask', async () => {
    // An opening: the scalp is too thin to hold a ball of 5 mm.
    const distance = (picked) =>
      squaredDistanceTransform(Uint8Array.from(picked), coarse.size, spacingMm(coarse.affine));
    const toCore = distance(
      distance(coarse.data.map((value) => Number(value < 45))).map((squaredMm) => Number(squaredMm > 25)),
    );
    const brain = volumeOn(
      coarse,
      coarse.data.map((value, i) => (toCore[i] <= 25 ? value : 0)),
    );
    expect(brain.data.filter(Boolean).length / brain.data.length).toBeGreaterThan(0.2);
    expect((await stripSkull(brain)).cut).toBe(false);
  });

  it.each([
    [
      [180, 180, 20],
      [160, 160, 60],
    ],
    [
      [130, 150, 0],
      [250, 230, 106],
    ],
    [
      [130, 80, 0],
      [250, 220, 40],
    ],
  ])('is left uncut when cropped round the circle of Willis from %j', async (start, size) => {
    expect((await stripSkull(cropVolume(head, { start, size }))).findings).toMatchObject([
      { code: 'no-skull' },
    ]);
  });

  it.each(['01', '02'])('leaves the carotid crop %s uncut', async (number) => {
    const scan = await readVolume(dataPath('mra', `vtrails_ica_${number}.nii.gz`));
    expect((await stripSkull(scan)).stripped).toBe(scan);
  });
});

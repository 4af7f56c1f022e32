import { sphereFromPoints } from '@tomokit/annotations';
import { createAbdomenPhantom, createHeadPhantom } from '@tomokit/phantoms';
import { stripSkull } from '@tomokit/skullstrip';
import { dataPath, describeWithData } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { applyAffine, createRandom, cropVolume, invertAffine, labelMapOn } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { beforeAll, describe, expect, it } from 'vitest';
import { checkAneurysms } from '../src/index.js';
import { isolateBrain, normaliseOnto } from '../src/preprocess.js';
import { looksLikeCt } from '../src/scan-checks.js';
import { brightnessModel, detect, mapValues, warningCodes } from './scans.js';

const head = createHeadPhantom(createRandom(1), { spacingMm: [1, 1, 1], diameterMm: [7, 8] });
const sac = sphereFromPoints(head.aneurysms[0].neck, head.aneurysms[0].dome);
const model = brightnessModel(0.5, { voxelMm: 2, tileVoxels: 20, marginVoxels: 2 });
const voxelOf = (point, { affine }) => applyAffine(invertAffine(affine), point).map(Math.round);
const boxRoundSac = (volume, side) =>
  cropVolume(volume, {
    start: voxelOf(sac.centre, volume).map((i) => i - side / 2),
    size: [side, side, side],
    fill: 0,
  });

let stripped;
beforeAll(async () => {
  await useTestBackend();
  stripped = (await stripSkull(head.scan)).stripped;
});

describe('the network sees an aneurysm alike, with either scaling, in a scan that', () => {
  async function views(scan) {
    const brain = await isolateBrain(scan, 'default');
    const view = async (scaling) => boxRoundSac(await normaliseOnto(brain, brain.mask, scaling), 12).data;
    return [await view('vessel-contrast'), await view('min-max')];
  }
  let expected;
  beforeAll(async () => void (expected = await views(head.scan)));

  it.each([
    ['is already stripped', () => stripped, 0.001],
    ['is cropped', () => boxRoundSac(head.scan, 44), 0.15],
    ['runs from 0 to 1', () => mapValues(head.scan, (value) => value / 700), 0.01],
    ['is negative', () => mapValues(head.scan, (value) => 3 * value - 5000), 0.01],
    ['has very bright voxels', () => mapValues(head.scan, (value, i) => (i % 20011 ? value : 32767)), 0.02],
    ['has very dark voxels', () => mapValues(head.scan, (value, i) => (i % 20011 ? value : -32768)), 0.02],
  ])('%s', async (_, make, tolerance) => {
    for (const [n, view] of (await views(make())).entries())
      expect(Math.max(...view.map((value, i) => Math.abs(value - expected[n][i])))).toBeLessThan(tolerance);
  });
});

it("searches the skull strip's mask, the user's own, or all, and gives the volume kept", async () => {
  const own = labelMapOn(head.scan, new Uint8Array(head.scan.data.length).fill(255, 110 * 130 * 20));
  const run = (options) => detect(model, head.scan, { allTiles: true, ...options });
  const results = [await run({}), await run({ mask: own }), await run({ skullStrip: false })];
  for (const { searched, keptMl } of results)
    expect(keptMl).toBeCloseTo(searched.data.reduce((sum, value) => sum + value) / 1000, 6);
  expect(results.map(({ keptMl }) => keptMl)).toEqual([expect.any(Number), 514.8, 800.8]);
  expect(results[0].keptMl).toBeLessThan(400);
  expect(results.flatMap(warningCodes)).toEqual([]);
  expect(results[1].probability.data.findIndex((p) => p > 0)).toBe(own.data.indexOf(255));
  await expect(run({ mask: boxRoundSac(own, 8) })).rejects.toThrow('grids differ');
  await expect(run({ mask: { ...own, data: own.data.map(() => 0) } })).rejects.toThrow('mask is empty');
});

it('tells which aneurysms detection could not find', async () => {
  const others = [
    [44, 0, 0],
    [52, 62, 0],
    [0, 0, 90],
    [20, -30, 18],
  ].map((centre) => ({ centre, radiusMm: 2 }));
  const check = await checkAneurysms({ scan: head.scan, aneurysms: [sac, ...others] });
  expect(check.places).toEqual(['kept', 'cut', 'outside-head', 'outside-scan', 'dark']);
  expect(warningCodes(check)).toHaveLength(4);
  expect(check.findings.at(-2).message).toContain('0.0, 0.0, 90.0 mm is outside the scan');
});

describe('a scan of the wrong kind', () => {
  it('is refused if it is a CT, windowed or not, or blank', async () => {
    const { scan: ct } = createAbdomenPhantom(createRandom(1), { spacingMm: [6, 6, 6] });
    for (const scan of [ct, mapValues(ct, (hu) => Math.min(Math.max(hu, -160), 240))])
      await expect(detect(model, scan)).rejects.toThrow('those of a CT');
    await expect(
      detect(
        model,
        mapValues(ct, () => 0),
      ),
    ).rejects.toThrow('every voxel is 0');
  });

  it('is no CT just because air is −1000 and tissue near 0', () => {
    for (const gain of [1, 5, 10, 12])
      expect(looksLikeCt(mapValues(head.scan, (value) => gain * value - 1000))).toBe(false);
  });
});

describeWithData('real scans', () => {
  it.each([
    ['golden/sconet/ct.nii.gz', true],
    ['golden/sconet/slab.nii.gz', true],
    ['ct/unlabelled/s0174_ct.nii.gz', true],
    ['mra/vtrails_ica_01.nii.gz', false],
  ])('%s is a CT: %s', async (file, isCt) => {
    expect(looksLikeCt(await readVolume(dataPath(file)))).toBe(isCt);
  });
});

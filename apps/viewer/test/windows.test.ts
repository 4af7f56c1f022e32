import { createAbdomenPhantom, createHeadPhantom } from '@tomokit/phantoms';
import { dataPath, describeWithData } from '@tomokit/testing';
import { createRandom } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { lookOf, sampleOf } from '../src/display/windows.js';

const random = createRandom(1);
const ct = sampleOf(createAbdomenPhantom(random, { spacingMm: [6, 6, 6] }).scan.data);
const mr = sampleOf(createHeadPhantom(random, { spacingMm: [3, 3, 3] }).scan.data);

const negativeMrs = Object.entries({
  'less 100': (value) => value - 100,
  'less 300': (value) => value - 300,
  'less 1024': (value) => value - 1024,
  'with signed noise': (value) => value + 160 * (random() - random()),
  'padded with -1000': (value) => (value < 20 ? -1000 : value),
});

it.each(
  Object.entries({
    whole: ct,
    'padded with -3024': ct.map((value, i) => (i % 5 ? value : -3024)),
    'stored in a window': ct.map((value) => Math.min(Math.max(value, -160), 240)),
    'without its air': ct.filter((value) => value > -200),
  }),
)('windows a CT in Hounsfield units: %s', (_, values) => {
  const { isCt, presets } = lookOf(values);
  expect([isCt, presets[0].level, presets[0].width]).toEqual([true, 40, 400]);
});

it.each(negativeMrs)('takes no MR for a CT: %s', (_, change) => {
  expect(lookOf(mr.map(change)).isCt).toBe(false);
});

it('windows any other scan by its own values', () => {
  const ramp = (from, to) =>
    sampleOf(Float32Array.from({ length: 3e6 }, (_, i) => from + ((to - from) * i) / 3e6));
  expect(lookOf(ramp(0, 0.01)).presets[0].width).toBeCloseTo(0.0098, 4);
  expect(lookOf(ramp(7, 7)).presets[0].width).toBe(1);
});

it('brightens the projection of a CT that was stored in a soft-tissue window', () => {
  const { projection } = lookOf(ct.map((value) => Math.min(Math.max(value, -160), 240)));
  expect(projection.level).toBeLessThan(240);
});

describeWithData('with real scans', () => {
  const read = async (path) => sampleOf((await readVolume(dataPath(path))).data);

  it.each(['ct/elsewhere/lower-leg_STS_049.nii.gz', 'formats/nrrd/slicerio/CTChest4.nrrd'])(
    'knows %s for a CT',
    async (path) => {
      expect(lookOf(await read(path)).isCt).toBe(true);
    },
  );

  it.each(negativeMrs)('takes no angiogram for a CT: %s', async (_, change) => {
    expect(lookOf((await read('mra/vtrails_ica_02.nii.gz')).map(change)).isCt).toBe(false);
  });
});

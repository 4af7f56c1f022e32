import { createAbdomenPhantom, createHeadPhantom } from '@tomokit/phantoms';
import { useTestBackend } from '@tomokit/testing/backends';
import { createRandom, cropVolume, drawNormal, scalingAffine } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { trainAneurysmModel } from '../src/index.js';
import {
  brightnessModel,
  detect,
  inside,
  mapValues,
  paint,
  recipeWith,
  vesselCase,
  warningCodes,
} from './scans.js';

const random = createRandom(3);
const untrained = brightnessModel(0.5, { voxelMm: 1, tileVoxels: 32, marginVoxels: 2 });
const withCard = (card) => ({ ...untrained, metadata: { ...untrained.metadata, card } });
const model = withCard({});
const { scan: vessels, aneurysms } = vesselCase(1);
const drawn = (valueAt) =>
  paint([40, 40, 40], scalingAffine([1, 1, 1]), (point) => valueAt(point) + 20 * random());
const fromMiddle = ([x, y, z]) => Math.hypot(x - 20, y - 20, z - 20);
const spots = [8, 20, 32].map((at) => ({ centre: [at, 40 - at, at], radiusMm: at / 5 }));
const dim = mapValues(vessels, (value, i) => (i < 1600 ? 0 : value + 500));
const skull = drawn((point) => (Math.abs(fromMiddle(point) - 15) < 3 ? 700 : -1024));
const shell = drawn((point) => (Math.abs(fromMiddle(point) - 15) < 1 ? 600 : 100));

beforeAll(() => useTestBackend());

it.each([
  ['a CT of a dry skull', skull, 'those of a CT', 'wrong-modality'],
  ['dim vessels', dim, 'only 1.7 times as bright', 'not-angiogram'],
  ['a bright layer, as of fat or fluid', shell, 'not shaped like vessels', 'not-angiogram'],
  [
    'hot spots, as in PET',
    drawn((point) => (inside(spots, point) ? 900 : 50)),
    'not shaped like vessels',
    'not-angiogram',
  ],
  ['noise', drawn(() => 100 * Math.exp(drawNormal(random))), 'not shaped like vessels', 'not-angiogram'],
  ['a mask of vessels', mapValues(vessels, (value) => Number(value > 300)), 'label map', 'not-angiogram'],
  ['thick slices', { ...vessels, affine: scalingAffine([1, 1, 2.5]) }, '1×1×2.5 mm', 'coarse-spacing'],
  ['coarse voxels', { ...vessels, affine: scalingAffine([1.5, 1.5, 1.5]) }, 'thin slices', 'coarse-spacing'],
])('refuses %s, unless that is allowed', async (_, scan, cause, code) => {
  await expect(detect(model, scan)).rejects.toMatchObject({
    code: 'bad-input',
    message: expect.stringMatching(new RegExp(`${cause}.*--allow ${code}$`)),
  });
  expect(warningCodes(await detect(model, scan, { allow: [code] }))).toEqual([code]);
});

it('takes an angiogram that is rescaled, cropped or masked, or has a giant aneurysm', async () => {
  const { scan } = createHeadPhantom(createRandom(2), { spacingMm: [1, 1, 1], diameterMm: [14, 15] });
  const crop = cropVolume(scan, { start: [25, 35, 4], size: [60, 60, 48] });
  const giant = [{ centre: [20, 20, 14], radiusMm: 10 }];
  const masses = paint(vessels.size, vessels.affine, (point) =>
    inside(giant, point) ? 500 + 20 * random() : 0,
  );
  for (const angiogram of [
    mapValues(crop, (value) => value / 1000 - 5),
    mapValues(crop, (value) => (value < 200 ? 0 : value)),
    mapValues(vessels, (value, i) => Math.max(value, masses.data[i])),
  ])
    expect(warningCodes(await detect(model, angiogram))).toEqual([]);
});

it("runs a lab's model on the kind of scan that it learnt from", async () => {
  const preset = recipeWith('tiny', { network: { baseWidth: 2 }, training: { batchSize: 2 } });
  const trainedOn = async (...scans) => {
    const cases = scans.map((scan, i) => ({ name: `${i}`, load: () => ({ scan, aneurysms }) }));
    return withCard((await trainAneurysmModel(cases, { preset, steps: 1 })).metadata.card);
  };
  const cta = mapValues(vessels, (value, i) => (i < 1600 ? -1000 : value - 70));
  const [ofCta, ofDim] = [await trainedOn(cta), await trainedOn(dim)];
  expect(warningCodes(await detect(ofCta, cta))).toEqual([]);
  expect(warningCodes(await detect(ofDim, dim))).toEqual([]);
  await expect(detect(ofCta, vessels)).rejects.toThrow('not those of a CT');
  await expect(detect(await trainedOn(dim, vessels, vessels, vessels), shell)).rejects.toThrow(
    'not-angiogram',
  );
});

it('goes by the contrast in a card that does not say whether its scans were angiograms', async () => {
  const trainedOn = { modalities: ['MR'], arteryContrast: [0.6, 1], spacingMm: [3, 6] };
  const { scan: ct } = createAbdomenPhantom(createRandom(1), { spacingMm: [6, 6, 6] });
  expect(warningCodes(await detect(withCard({ trainedOn }), dim))).toEqual([]);
  await expect(detect(withCard({ trainedOn }), ct)).rejects.toThrow('those of a CT');
  const wide = withCard({ trainedOn: { ...trainedOn, arteryContrast: [0.1, 6] } });
  await expect(detect(wide, dim)).rejects.toThrow('not-angiogram');
});

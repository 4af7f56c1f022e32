import { useTestBackend } from '@tomokit/testing/backends';
import { cropVolume, scalingAffine, volumeOn } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { organPresets, trainOrganModel } from '../src/index.js';
import { caseOf, diceOf, drawBalls, implicitPreset, segmentOnce } from './scans.js';

const { scan: ct, labels } = drawBalls();
const mr = (gain = 1) =>
  volumeOn(
    ct,
    Float32Array.from(ct.data, (value) => gain * Math.max(value + 200, 0)),
  );
function trainOn(scans, preprocessing, steps) {
  const preset = implicitPreset({ preprocessing: { hounsfield: false, ...preprocessing } });
  return trainOrganModel(
    scans.map((scan, i) => caseOf({ scan, labels }, `${i}`)),
    { preset, steps },
  );
}
let model;

beforeAll(async () => {
  await useTestBackend();
  model = await trainOn([mr()]);
});

it('gives the same labels for an MR on any scale', async () => {
  const found = await segmentOnce(model, mr());
  expect(Math.min(...diceOf(labels, found.labels, [1, 2]))).toBeGreaterThan(0.8);
  for (const gain of [2, 1 / 1024]) {
    const volumes = found.volumes.map((organ) => {
      const scaled = Object.entries(organ.intensity).map(([name, value]) => [
        name,
        expect.closeTo(gain * value, 6),
      ]);
      return { ...organ, intensity: Object.fromEntries(scaled) };
    });
    expect(await segmentOnce(model, mr(gain))).toEqual({ ...found, volumes });
  }
});

it('normalises other modalities in every preset', () => {
  for (const { preprocessing } of Object.values(organPresets))
    expect(preprocessing.normaliseNonHounsfield).toBe(true);
});

it('refuses a CT, a sliver and a scan in the wrong unit', async () => {
  const inAir = volumeOn(
    ct,
    ct.data.map((value, i) => (i % 36 < 3 ? -1000 : value)),
  );
  await expect(segmentOnce(model, inAir)).rejects.toThrow('--allow wrong-modality');
  const sliver = cropVolume(mr(), { start: [0, 0, 0], size: [36, 2, 26] });
  await expect(segmentOnce(model, sliver)).rejects.toThrow('more of its slices');
  const inCm = { ...mr(), affine: scalingAffine([0.2, 0.2, 0.3]) };
  await expect(segmentOnce(model, inCm)).rejects.toThrow('spacing is in mm');
});

it('refuses another scale than in training, if the model does not normalise', async () => {
  const plain = await trainOn([mr(), mr(0.8)], { normaliseNonHounsfield: undefined }, 1);
  for (const gain of [0.8, 1.2]) await segmentOnce(plain, mr(gain));
  for (const gain of [0.5, 2])
    await expect(segmentOnce(plain, mr(gain))).rejects.toThrow('--allow other-intensities');
});

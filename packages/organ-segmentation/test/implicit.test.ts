import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { largestDifference } from '@tomokit/testing';
import {
  createLabelMap,
  labelMapOn,
  reorientLike,
  resampleLabels,
  scalingAffine,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import { reduceScan } from '../src/implicit/input.js';
import { initOrganModel, organPresets, previewOrganSamples, trainOrganModel } from '../src/index.js';
import { dropIslands } from '../src/islands.js';
import { caseOf, diceOf, drawBalls, implicitPreset, restore, segmentOnce } from './scans.js';

const labelled = drawBalls();
const { scan, labels: truth } = labelled;
const cases = [caseOf(labelled)];
const leastDice = (a, b) => Math.min(...diceOf(a, b, [1, 2]));
const mapped = (volume, change) => volumeOn(volume, volume.data.map(change));

beforeAll(() => useBackend('simd', { threads: 1 }));

describe('a trained implicit U-Net', () => {
  let model, result;

  beforeAll(async () => {
    model = decodeModel(encodeModel(await trainOrganModel(cases, { preset: implicitPreset() })));
    result = await segmentOnce(model, scan);
  });

  it('finds two organs, also in an oblique scan and at other spacings', async () => {
    expect(leastDice(truth, result.labels)).toBeGreaterThan(0.85);
    expect(result.findings).toEqual([]);
    for (const other of [{ turn: 0.4 }, { size: [100, 90, 100], spacing: [0.7, 0.7, 0.7] }].map(drawBalls)) {
      const { labels, findings } = await segmentOnce(model, other.scan);
      expect(leastDice(other.labels, labels)).toBeGreaterThan(0.8);
      expect(findings).toEqual([]);
    }
    const { labels } = await segmentOnce(model, scan, { spacingMm: 1 });
    expect(spacingMm(labels.affine)).toEqual([1, 1, 1]);
    expect(leastDice(result.labels, resampleLabels(labels, scan))).toBeGreaterThan(0.9);
  });

  it('gives the same labels in another axis order and when dense, and leaks nothing', async () => {
    const before = tf.memory().numTensors;
    const { labels } = await segmentOnce(model, restore(scan, [2, 0, 1], [true, false, true]));
    expect(largestDifference(reorientLike(labels, scan).data, result.labels.data)).toBe(0);
    const dense = await segmentOnce(model, scan, { dense: true });
    expect(leastDice(dense.labels, result.labels)).toBeGreaterThan(0.999);
    expect(tf.memory().numTensors).toBe(before);
  });

  it('takes a scan that is windowed to its clamp for the whole one, warns of a narrower window, and refuses a slit', async () => {
    const inAir = mapped(scan, (value, i) => (i % 36 < 3 ? -1000 : value));
    const [whole, windowed, narrower] = await Promise.all(
      [-1000, -200, -90].map((low) =>
        segmentOnce(
          model,
          mapped(inAir, (value) => Math.max(value, low)),
        ),
      ),
    );
    expect(windowed).toEqual(whole);
    expect(narrower.findings.map(({ code }) => code)).toContain('windowed');
    const slit = mapped(inAir, (value) => Math.min(Math.max(value, -90), 100));
    await expect(segmentOnce(model, slit)).rejects.toThrow(/-90 to 100 HU.*--allow narrow-window$/);
  });

  it('finds nothing in air, and takes a scan of two slices', async () => {
    const { findings } = await segmentOnce(
      model,
      mapped(scan, (_, i) => (i === 9 ? 0 : -1000)),
    );
    expect(findings.map(({ code }) => code)).toContain('nothing-found');
    expect((await segmentOnce(model, drawBalls({ size: [9, 7, 2] }).scan)).labels.size).toEqual([9, 7, 2]);
  });
});

it('averages thin slices after clamping them', async () => {
  const fine = drawBalls({ size: [12, 12, 12], spacing: [0.75, 0.75, 0.75] }).scan;
  const { data, size } = await reduceScan(
    mapped(fine, (_, i) => (i % 4 ? -1000 : 3000)),
    [0, 100],
    3,
    {},
  );
  expect(size).toEqual([3, 3, 3]);
  expect(new Set(data)).toEqual(new Set([64]));
});

describe('samples', () => {
  const codesOf = ({ patches: [{ image, labels }] }, label) =>
    [...image.data.filter((_, i) => labels.data[i] === label)].sort((a, b) => a - b);
  const brightMedians = async (augmentation) => {
    const samples = await previewOrganSamples(cases, { preset: implicitPreset({ augmentation }), steps: 30 });
    return samples
      .map((sample) => codesOf(sample, 1))
      .flatMap((codes) => (codes.length > 100 ? codes[codes.length >> 1] : []));
  };

  it('keep image, labels and queries together through the warp', async () => {
    const augmentation = { rotationDegrees: 30, zoom: 1.3, displacementMm: 5, cropShare: 0.5, intensity: 0 };
    const samples = await previewOrganSamples(cases, { preset: implicitPreset({ augmentation }), steps: 12 });
    // The balls are at codes of about 222 and 150, and the rest at 40.
    const bright = samples.flatMap((sample) => codesOf(sample, 1));
    const rest = samples.flatMap((sample) => codesOf(sample, 0));
    expect(bright.filter((code) => code > 130).length / bright.length).toBeGreaterThan(0.95);
    expect(rest.filter((code) => code < 130).length / rest.length).toBeGreaterThan(0.995);
    for (const {
      patches: [patch],
      queries: q,
      labels,
    } of samples) {
      const [nx, ny] = patch.labels.size;
      const voxelOf = (n) =>
        Math.round(q[3 * n]) + nx * (Math.round(q[3 * n + 1]) + ny * Math.round(q[3 * n + 2]));
      expect(labels).toEqual(labels.map((_, n) => patch.labels.data[voxelOf(n)]));
    }
  });

  it('vary the enhancement of organs only if every label has a range', async () => {
    const bright = [0, 10];
    const varied = await brightMedians({ intensity: 0, enhancement: { bright, dim: [0, 500] } });
    expect(varied.filter((code) => Math.abs(code - 75) < 12).length).toBeGreaterThan(3);
    expect(Math.min(...(await brightMedians({ intensity: 0, enhancement: { bright } })))).toBeGreaterThan(
      190,
    );
  });

  it('ignore what a case says to', async () => {
    const labels = labelMapOn(
      truth,
      truth.data.map((label) => (label === 2 ? 200 : label)),
    );
    const preset = implicitPreset({ augmentation: { intensity: 0 } });
    const samples = await previewOrganSamples([caseOf({ scan, labels, ignore: 200 })], { preset, steps: 8 });
    expect(new Set(samples.flatMap(({ labels }) => [...labels]))).toEqual(new Set([0, 1, 3]));
    expect(
      samples.flatMap((sample) => codesOf(sample, 3)).filter((code) => code > 130).length,
    ).toBeGreaterThan(50);
  });
});

it('refuses a patch that its network cannot take, and organs that its window hides', async () => {
  const presetWith = (preprocessing) => ({ preset: implicitPreset({ preprocessing }), steps: 1 });
  expect(() => initOrganModel(presetWith({ patchVoxels: [24, 24, 22] }))).toThrow('multiples of 4');
  await expect(trainOrganModel(cases, presetWith({ clamp: [600, 900] }))).rejects.toThrow(
    'preprocessing.clamp',
  );
  const findings = [];
  await trainOrganModel(cases, {
    ...presetWith({ clamp: [-200, 300] }),
    onFinding: (item) => findings.push(item),
  });
  expect(findings).toMatchObject([
    { code: 'beyond-clamp', message: expect.stringMatching(/bright.*preprocessing\.clamp/) },
  ]);
});

describe('islands', () => {
  const names = ['background', 'liver', 'kidneys', 'spleen', 'tumour'];
  /** A digit for each centimetre of a column along z. */
  async function cleaned(column, judge) {
    const grid = { size: [1, 1, column.length], affine: scalingAffine([10, 10, 10]), space: 'RAS' };
    const labels = createLabelMap(Uint8Array.from(column), grid);
    const findings = await dropIslands(labels, names, organPresets.default.preprocessing.islands, judge);
    return [labels.data.join(''), ...findings.map(({ message }) => message.split(': ')[1])];
  }
  const far = '0'.repeat(30);

  it.each([
    [
      'keep one liver and two kidneys',
      '1111010220222020',
      ['1111000220222000', 'liver (1.0 ml), kidneys (1.0 ml)'],
    ],
    ['of other labels stay', `4040111${far}4`, [`4040111${far}4`]],
    ['go if they are far, however large', `11112233${far}333`, [`11112233${far}000`, 'spleen (3.0 ml)']],
    ['do not count as a second kidney', `${'2'.repeat(21)}02`, [`${'2'.repeat(21)}00`]],
    ['are none in an empty map', '000', ['000']],
  ])('%s', (_, column, expected) => expect(cleaned(column)).resolves.toEqual(expected));

  // Under each voxel is the network's verdict on it: sure, likely or unlikely.
  it.each([
    ['go if unlikely, and leave their place to a smaller one', '1102220202', 'ss uuu l l', '1100000202'],
    ['stay however small, if the network is sure', '000100', '   s  ', '000100'],
    ['all go if none is sure', '11102044', 'lll l   ', '00000044'],
    ['go if they are far from the sure one', `1111022${far}3`, `llll ll${far}s`, `0000000${far}3`],
  ])('%s', async (_, column, verdicts, expected) => {
    const judge = async (_, samples) =>
      samples.map(([voxel]) => ({ s: 'sure', l: 'likely', u: 'unlikely' })[verdicts[voxel]]);
    expect((await cleaned(column, judge))[0]).toBe(expected);
  });
});

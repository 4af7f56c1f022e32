import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import {
  applyAffine,
  createRandom,
  invertAffine,
  multiplyAffines,
  scalingAffine,
  volumeOn,
} from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import { absentOrganLoss } from '../src/implicit/absent-loss.js';
import { resect } from '../src/implicit/anatomy.js';
import { judgeParts } from '../src/implicit/confidence.js';
import { judgeOrientation, mirror } from '../src/implicit/orientation.js';
import { joinOrganModels, organPresets, previewOrganSamples, trainOrganModel } from '../src/index.js';
import { caseOf, drawBalls, implicitPreset, segmentOnce } from './scans.js';

const labelled = drawBalls();
const cases = [caseOf(labelled)];

beforeAll(() => useBackend('simd', { threads: 1 }));

it('penalises only the organs that are known to be absent, at the queries that count', () => {
  // Each of the four classes has a quarter of each query.
  const lossOf = (labels, partial) =>
    tf.tidy(() => absentOrganLoss(tf.zeros([4, 4]), Int32Array.from(labels), partial).dataSync()[0]);
  expect(lossOf([0, 1, 2, 3])).toBe(0);
  expect(lossOf([0, 0, 1, 1])).toBeCloseTo((2 * Math.log(26)) / 4, 5);
  expect(lossOf([0, 0, 1, 1], { unlabelled: [3] })).toBeCloseTo(Math.log(26) / 4, 5);
  expect(lossOf([9, 9, 1, 2], { ignore: 9 })).toBeCloseTo(Math.log(13.5) / 4, 5);
});

it('resects one kidney of two, and leaves no trace of it', () => {
  const outcomes = new Set();
  for (let seed = 0; seed < 20; seed++) {
    const labels = Uint8Array.from('0220001100022200');
    const values = Float32Array.from(labels, (label) => [50, 150, 200][label]);
    resect(
      createRandom(seed),
      { image: { data: values, size: [16, 1, 1] }, labels: { data: labels, size: [16, 1, 1] } },
      2,
    );
    outcomes.add(labels.join(''));
    expect(Array.from(values, (value) => (value < 110 ? 0 : value / 50 - 2))).toEqual([...labels]);
  }
  expect(outcomes).toEqual(new Set(['0000001100022200', '0220001100000000']));
});

it('doubts a second kidney that is far less sure than the first', async () => {
  // A voxel's number is its log-odds, and 100 is usual.
  const source = async (voxels) => Float32Array.from([...voxels].flatMap((voxel) => [0, voxel]));
  const judge = judgeParts(['background', 'kidneys'], { kidneys: 100 }, source);
  const verdicts = (...odds) =>
    judge(
      1,
      odds.map((own) => Int32Array.of(own)),
    );
  expect(await verdicts(80, 45, 30)).toEqual(['sure', 'likely', 'unlikely']);
  expect(await verdicts(110, 45)).toEqual(['sure', 'unlikely']);
  expect(await verdicts(40, 30)).toEqual(['likely', 'unlikely']);
});

it('shows made-up anatomy only to a model whose labels are all organs', async () => {
  async function organsShown(change, enhancement) {
    const preset = implicitPreset({ augmentation: { enhancement } });
    const absence = {
      ...preset.training.absence,
      slabShare: 0,
      phantomShare: 0,
      resectionShare: 0,
      ...change,
    };
    const samples = await previewOrganSamples(cases, {
      preset: { ...preset, training: { ...preset.training, absence } },
      steps: 8,
    });
    return [1, 2].filter((label) => samples.some(({ labels }) => labels.includes(label)));
  }
  const both = { bright: [300, 400], dim: [150, 250] };
  expect(await organsShown({}, both)).toEqual([1, 2]);
  expect(await organsShown({ phantomShare: 1 }, both)).toEqual([]);
  expect(await organsShown({ resectionShare: 1, resected: ['dim'] }, both)).toEqual([1]);
  expect(await organsShown({ phantomShare: 1, resectionShare: 1, resected: ['dim'] }, {})).toEqual([1, 2]);
});

describe('a model that has learnt absence', () => {
  const islands = { ...organPresets.default.preprocessing.islands, parts: { bright: 1, dim: 1 } };
  const withConfidence = ({ metadata, weights }, confidence) =>
    decodeModel(
      encodeModel({
        metadata: { ...metadata, preprocessing: { ...metadata.preprocessing, confidence } },
        weights,
      }),
    );
  const found = async (model, scan) =>
    (await segmentOnce(model, scan)).volumes.filter(({ voxels }) => voxels > 0).map(({ name }) => name);
  let model, usual;

  beforeAll(async () => {
    model = await trainOrganModel(cases, { preset: implicitPreset({ preprocessing: { islands } }) });
    usual = model.metadata.preprocessing.confidence;
  });

  it('finds its organs, but not one that is painted out', async () => {
    const { scan, labels } = labelled;
    const painted = scan.data.map((value, i) => (labels.data[i] === 2 ? -90 : value));
    expect(await found(model, scan)).toEqual(['bright', 'dim']);
    expect(await found(model, volumeOn(scan, painted))).toEqual(['bright']);
  });

  it('judges each organ by its usual confidence, if it has one', async () => {
    expect(await found(withConfidence(model, { ...usual, dim: 5 * usual.dim }), labelled.scan)).toEqual([
      'bright',
    ]);
    for (const none of [{}, undefined])
      expect(await found(withConfidence(model, none), labelled.scan)).toEqual(['bright', 'dim']);
  });

  it('joins an ensemble, also with a model that has not', () => {
    const joinedWith = (confidence) =>
      joinOrganModels([model, withConfidence(model, confidence)]).metadata.preprocessing.confidence;
    expect(joinedWith({ bright: 3 * usual.bright, dim: usual.dim })).toEqual({
      bright: expect.closeTo(2 * usual.bright),
      dim: usual.dim,
    });
    expect(joinedWith(undefined)).toBeUndefined();
  });
});

describe('orientation', () => {
  const organs = { liver: [800, [55, 10, 50]], kidneys: [250, [0, -45, -40]], spleen: [100, [-85, -30, 45]] };
  /** Stands in for a network: it is sure of an upright body, and less so for each axis that points another way. */
  function viewOf(pose, names) {
    const confidence = 0.8 ** [0, 5, 10].filter((i) => pose[i] < 1).length * 0.95;
    return Object.fromEntries(
      names.map((name) => [
        name,
        { ml: organs[name][0] * confidence, confidence, placeMm: applyAffine(pose, organs[name][1]) },
      ]),
    );
  }
  const upright = scalingAffine([1, 1, 1]);
  const judge = (stored, names = Object.keys(organs)) =>
    judgeOrientation(viewOf(stored, names), async (turn = upright) =>
      viewOf(multiplyAffines(turn, stored), names),
    );

  it.each([
    [[-1, -1, 1], 'prone'],
    [[1, -1, 1], 'prone'],
    [[-1, 1, -1], 'feet-first'],
    [[1, 1, -1], 'feet-first'],
    [[1, -1, -1], 'upside down, and front and back'],
    [[-1, -1, -1], 'upside down, and front and back'],
    [[-1, 1, 1], 'swaps left and right'],
  ])('names the cause for axes of %j', async (signs, cause) =>
    expect((await judge(scalingAffine(signs))).message).toContain(cause),
  );

  it('notices a mirror image whose spleen passes for a liver', async () => {
    const seen = viewOf(upright, Object.keys(organs));
    const confused = {
      ...seen,
      liver: { ...seen.liver, ml: 120 },
      spleen: { ...seen.spleen, ml: 70, confidence: 0.7 },
    };
    const look = async (turn) =>
      !turn ? confused : turn.every((value, i) => value === mirror[i]) ? seen : {};
    expect((await judgeOrientation(confused, look)).code).toBe('mirrored');
  });

  it('notices a patient who lies on either side', async () => {
    const turned = Float64Array.of(0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
    for (const stored of [turned, invertAffine(turned)])
      expect((await judge(stored)).message).toContain('one side');
  });

  it('takes no second look at a plain abdomen, and passes a part of one or none', async () => {
    expect(
      await judgeOrientation(viewOf(upright, Object.keys(organs)), () => expect.unreachable()),
    ).toBeUndefined();
    for (const names of [['liver', 'spleen'], ['kidneys'], []])
      expect(await judge(upright, names)).toBeUndefined();
  });
});

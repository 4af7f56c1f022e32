import * as tf from '@tensorflow/tfjs-core';
import { decodeModel, encodeModel, joinModels } from '@tomokit/model-file';
import { createHeadPhantom } from '@tomokit/phantoms';
import { volumeReader, warpPatch } from '@tomokit/spline-deform';
import { largestDifference, scratchFolder } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { openDiskCache } from '@tomokit/training/node';
import { countUNetParameters } from '@tomokit/unet3d';
import {
  createRandom,
  cropVolume,
  distanceBetween,
  reorientLike,
  scalingAffine,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import { Batches } from '../src/batches.js';
import {
  aneurysmPresets,
  aneurysmRecipeFor,
  createDetector,
  initAneurysmModel,
  previewAneurysmPatches,
  trainAneurysmModel,
} from '../src/index.js';
import { prepareCase } from '../src/prepare-case.js';
import { withoutRim } from '../src/shape-channels.js';
import { recipeWith, vesselCase } from './scans.js';

beforeAll(() => useTestBackend());

const cohort = (...loaded) => loaded.map((annotated, i) => ({ name: `case-${i}`, load: () => annotated }));
const first = vesselCase(1);
const quick = (training = {}) =>
  recipeWith('tiny', {
    network: { baseWidth: 2, levels: 2 },
    processing: { skullStrip: 'none' },
    sampling: { patchVoxels: 8 },
    training: { batchSize: 2, ...training },
  });

async function stepsOf(cases, options) {
  const steps = [];
  const model = await trainAneurysmModel(cases, { ...options, onStep: (step) => void steps.push(step) });
  return { steps, model };
}

it('learns to tell a sac from its vessel in scans that it has not seen', { tags: 'long' }, async () => {
  const before = tf.memory().numTensors;
  const preset = recipeWith('tiny', { network: { baseWidth: 4 }, training: { batchSize: 4 } });
  const { steps, model } = await stepsOf(cohort(first, vesselCase(2)), { preset, steps: 100 });
  expect(steps.slice(-20).filter(({ kappa }) => kappa > 0.5).length).toBeGreaterThan(10);

  const detector = createDetector(decodeModel(encodeModel(model)));
  for (const { scan, aneurysms } of [vesselCase(3), vesselCase(4)]) {
    const { detections, findings } = await detector.detect(scan);
    expect(detections).toHaveLength(1);
    expect(distanceBetween(detections[0].centre, aneurysms[0].centre)).toBeLessThan(2);
    expect(findings.filter(({ severity }) => severity === 'warning')).toEqual([]);
  }
  detector.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

describe('the paper preset', () => {
  it("has the paper's network", () => {
    expect(countUNetParameters({ inputChannels: 1, classes: 1, ...aneurysmPresets.paper.network })).toBe(
      19_073_665,
    );
  });

  it('draws ten 48³ patches, labels the sac, and warps positives alone', { tags: 'long' }, async () => {
    const prepared = await prepareCase(first, aneurysmPresets.paper, { random: createRandom(1) });
    const batches = new Batches([prepared], aneurysmPresets.paper, 0);
    expect(batches.stepsPerEpoch).toBe(Math.ceil((50 + prepared.negative.length) / 10));
    let [sum, labelled] = [0, 0];
    for (let step = 1; step <= batches.stepsPerEpoch; step++) {
      const { shape, images, labels, samples } = await batches.draw(step);
      expect(shape).toEqual([10, 48, 48, 48]);
      for (const { draw, warp } of samples) expect('displacementsMm' in warp).toBe(draw.positive);
      expect(images.values.every((value) => value >= 0 && value <= 1)).toBe(true);
      labels.forEach((label, i) => label && ((sum += images.values[i]), labelled++));
    }
    expect(sum / labelled).toBeGreaterThan(0.65);
  });
});

it("draws the place of a mistake again, in the scan's own coordinates", async () => {
  const recipe = recipeWith('tiny', { sampling: { hardNegativeShare: 1, positiveCopies: 1 } });
  const prepared = await prepareCase(vesselCase(2), recipe, { random: createRandom(1) });
  const batches = new Batches([{ ...prepared, aneurysms: [], positive: [] }], recipe, 0);
  const batch = await batches.draw(1);
  // A network that fires on whatever is brightest.
  const values = batch.samples.flatMap(({ cube }) => [
    ...withoutRim(cube, recipe.processing.contextVoxels).data,
  ]);
  batches.feedBack(batch, { probabilities: Float32Array.from(values, (value) => (value > 0.5 ? value : 0)) });
  const { centre } = (await batches.draw(2)).samples[0].draw;
  expect(prepared.negative).not.toContainEqual(centre);
  const [x, y, z] = centre.map(Math.round);
  expect(vesselCase(2).scan.data[x + 40 * (y + 40 * z)]).toBeGreaterThan(400);
});

it('reads from the cache only the rows that a patch crosses', () => {
  const scan = volumeOn(first.scan, Uint16Array.from(first.scan.data));
  let values = 0;
  const read = (start, end) => ((values += end - start), scan.data.slice(start, end));
  const box = { start: [30, 5, 23], size: [10, 3, 5] };
  expect(volumeReader(scan, { read }).crop(box)).toEqual(cropVolume(scan, box));
  expect(values).toBeLessThan(40 * 3 * 5);
});

it.each(['sac', 'sphere'])('learns nothing from an ignored lesion, with %s labels', async (label) => {
  const recipe = quick();
  recipe.sampling.label = label;
  const [{ centre }] = first.aneurysms;
  const annotated = { scan: first.scan, aneurysms: [], ignored: first.aneurysms };
  const prepared = await prepareCase(annotated, recipe, { random: createRandom(1) });
  expect(Math.min(...prepared.negative.map((point) => distanceBetween(point, centre)))).toBeGreaterThan(6);
  const batchOf = (changes) =>
    new Batches([{ ...prepared, negative: [centre], ...changes }], recipe, 0).draw(1);
  const [ignoring, knowing] = [await batchOf({}), await batchOf({ aneurysms: first.aneurysms, ignored: [] })];
  expect([ignoring, knowing].map(({ labels }) => labels.includes(1))).toEqual([false, true]);
  expect(knowing.labels.every((isSac, i) => !isSac || ignoring.logitOffsets[i] < 0)).toBe(true);
  expect(ignoring.logitOffsets.includes(0)).toBe(true);
});

describe('trainAneurysmModel', () => {
  it('gives the same model for the same seed, and keeps case names out of it', async () => {
    const run = async (seed) =>
      encodeModel(await trainAneurysmModel(cohort(first), { preset: quick(), steps: 4, seed }));
    const [once, again, other] = [await run(1), await run(1), await run(2)];
    expect(again).toEqual(once);
    expect(decodeModel(other).weights).not.toEqual(decodeModel(once).weights);
    expect(Buffer.from(once).includes('case-0')).toBe(false);
  });

  it('gives the same model from disk as from memory, and from a scan stored right to left', async () => {
    const run = async (annotated, cache?) =>
      (await trainAneurysmModel(cohort(annotated), { preset: quick(), steps: 3, cache })).weights;
    const expected = await run(first);
    const cache = openDiskCache(scratchFolder());
    expect(await run(first, cache)).toEqual(expected);
    cache.close();
    const flipped = reorientLike(first.scan, {
      ...first.scan,
      affine: scalingAffine([-1, 1, 1], [39, 0, 0]),
    });
    expect(await run({ ...first, scan: flipped })).toEqual(expected);
  });

  it('reports folds and lost aneurysms, and records what the scans were like', async () => {
    const run = (warp) => {
      const preset = quick({ batchSize: 4 });
      Object.assign(preset.sampling.warp, warp);
      return stepsOf(cohort(first), { preset, steps: 2 });
    };
    const [mild, wild] = [
      await run({ shiftMm: 1 }),
      await run({ shiftMm: 30, displacementMm: 9, negativeDisplacementMm: 9 }),
    ];
    for (const step of mild.steps) expect(step).toMatchObject({ foldedShare: 0, lostPositives: 0 });
    for (const key of ['foldedShare', 'lostPositives'])
      expect(wild.steps.some((step) => step[key] > 0)).toBe(true);
    expect(mild.model.metadata.card).toMatchObject({ trainedOn: { modalities: ['MR'], spacingMm: [1, 1] } });
  });

  it('shows the patches of a step, with parameters that make them again', async () => {
    const preset = quick({ batchSize: 32 });
    Object.assign(preset.sampling, { look: aneurysmPresets.paper.sampling.look });
    preset.sampling.warp.shiftMm = 8;
    let report, patches;
    const onStep = (step, read) => void ([report, patches] = [step, read()]);
    await trainAneurysmModel(cohort(first), { preset, steps: 1, onStep });
    expect(new Set(patches.map(({ kind }) => kind))).toEqual(new Set(['aneurysm', 'lost', 'negative']));
    expect(patches.filter(({ kind }) => kind === 'lost')).toHaveLength(report.lostPositives);

    const { scan } = await prepareCase(first, preset, { random: createRandom(0) });
    for (const { caseName, image, patch, warp } of patches) {
      const again = warpPatch(scan, patch, warp);
      const inner = tf.div(tf.slice(again, [3, 3, 3, 0], [8, 8, 8, 1]), 255);
      expect(largestDifference(image.data, await inner.data())).toBeLessThan(1e-3);
      expect(caseName).toBe('case-0');
    }
  });

  it('counts epochs', async () => {
    const preset = quick({ batchSize: 4 });
    Object.assign(preset.sampling, { positiveCopies: 5 });
    Object.assign(preset.sampling.centres, { vesselCount: 2, parenchymaCount: 2 });
    const { steps, model } = await stepsOf(cohort(first), { preset, epochs: 2 });
    expect(steps.map(({ epoch }) => epoch)).toEqual([1, 1, 1, 2, 2, 2]);
    expect(model.metadata.card).toMatchObject({ trainedSteps: 6, cases: 1, aneurysms: 1 });
  });

  it('adds up the chosen losses by their weights', async () => {
    const none = { crossEntropy: 0, focal: 0, dice: 0, kappa: 0, miss: 0 };
    const lossWith = async (losses) =>
      (await stepsOf(cohort(first), { preset: quick({ losses: { ...none, ...losses } }), steps: 1 })).steps[0]
        .loss;
    const alone = [];
    for (const name of Object.keys(none)) alone.push(await lossWith({ [name]: 1 }));
    expect(new Set(alone).size).toBe(5);
    const expected = alone.reduce((sum, loss, i) => sum + (i + 1) * loss, 0);
    expect(await lossWith({ crossEntropy: 1, focal: 2, dice: 3, kappa: 4, miss: 5 })).toBeCloseTo(
      expected,
      4,
    );
    // With these, the focal loss is half the cross-entropy.
    const preset = quick({ losses: { ...none, focal: 2 }, focal: { alpha: 0.5, gamma: 0 } });
    expect((await stepsOf(cohort(first), { preset, steps: 1 })).steps[0].loss).toBeCloseTo(alone[0], 5);
    await expect(lossWith({})).rejects.toThrow('at least one loss');
  });

  it('warns of an aneurysm that the skull strip cuts, and keeps its surroundings', async () => {
    const { scan } = createHeadPhantom(createRandom(1), { spacingMm: [1, 1, 1] });
    const aneurysms = [{ centre: [44, 0, 0], radiusMm: 2 }];
    const prepare = (spheres) =>
      prepareCase({ scan, aneurysms: spheres }, aneurysmPresets.tiny, { random: createRandom(1) });
    const [cut, healthy] = [await prepare(aneurysms), await prepare([])];
    expect([cut, healthy].map(({ findings }) => findings.map(({ code }) => code))).toEqual([
      ['aneurysm-outside-mask', 'used-whole'],
      [],
    ]);
    expect(cut.scan.size[0]).toBeGreaterThan(healthy.scan.size[0] + 10);
    expect(voxelCount(healthy.scan)).toBeLessThan(scan.data.byteLength / 3);
  });

  const sphere = (centre, radiusMm) => ({ ...first, aneurysms: [{ centre, radiusMm }] });
  it.each([
    ['no training case has an aneurysm', [{ ...first, aneurysms: [] }], {}],
    ['case-1: the aneurysm at -20.0, -20.0, 9.0 mm is outside', [first, sphere([-20, -20, 9], 2)], {}],
    ['neck and dome must differ', [sphere([9, 9, 9], 0)], {}],
    [
      'case-0: the scan is constant',
      [
        {
          ...first,
          scan: volumeOn(
            first.scan,
            first.scan.data.map(() => 0),
          ),
        },
      ],
      {},
    ],
    ['not both', [first], { steps: 1, epochs: 1 }],
    ['steps must be', [first], { steps: 0.5 }],
    ['batchsize', [first], { preset: quick({ batchsize: 3 }) }],
  ])('refuses with "%s"', async (message, cases, options) => {
    await expect(trainAneurysmModel(cohort(...cases), { preset: quick(), ...options })).rejects.toThrow(
      message,
    );
  });

  it('resumes to the bytes of an unbroken run, across epochs and with its hard negatives', async () => {
    const preset = quick({ batchSize: 4, outputPrior: 0.5 });
    Object.assign(preset.sampling, { positiveCopies: 3 });
    Object.assign(preset.sampling.centres, { vesselCount: 4, parenchymaCount: 4 });
    const saved = [];
    const run = async (checkpoint?) => {
      const checkpoints = {
        load: async () => checkpoint,
        isDue: () => !checkpoint,
        save: async (c) => void saved.push(c),
      };
      return encodeModel(await trainAneurysmModel(cohort(first), { preset, steps: 8, checkpoints }));
    };
    const unbroken = await run();
    for (const step of [3, 5, 8]) expect(await run(saved[step - 1])).toEqual(unbroken);
    expect(await run({ ...saved[2], extra: [] })).not.toEqual(unbroken);
  });

  it("fine-tunes from a model's weights, and keeps its network under another preset", async () => {
    const from = await trainAneurysmModel(cohort(first), { preset: quick(), steps: 2, seed: 5 });
    const tuned = await trainAneurysmModel(cohort(first), { from, preset: quick({ rate: 1e-7 }), steps: 1 });
    const change = largestDifference(tuned.weights['head.filter'].data, from.weights['head.filter'].data);
    expect(change).toBeGreaterThan(0);
    expect(change).toBeLessThan(1e-6);
    const options = { from: joinModels([from, tuned]), preset: quick({ rate: 1e-7 }), steps: 1 };
    expect((await trainAneurysmModel(cohort(first), options)).weights).toEqual(tuned.weights);
    expect(aneurysmRecipeFor({ from })).toEqual(from.metadata.card.recipe);
    const { network, processing, threshold } = quick();
    expect(aneurysmRecipeFor({ from, preset: 'paper' })).toEqual({
      ...aneurysmPresets.paper,
      network,
      processing,
      threshold,
    });
    expect(() => aneurysmRecipeFor({ from, preset: aneurysmPresets.paper })).toThrow('cannot change network');
  });

  it('fine-tunes a model whose card has no recipe by the preset that it names', () => {
    const from = initAneurysmModel({ preset: 'large' });
    expect(aneurysmRecipeFor({ from })).toEqual(aneurysmPresets.large);
  });

  it('names the cases of a batch whose loss is not finite', async () => {
    await expect(
      trainAneurysmModel(cohort(first), { preset: quick({ rate: 1e38 }), steps: 9 }),
    ).rejects.toThrow(/at step \d, on patches of case-0:/);
  });

  it('previews the very patches that training starts with', async () => {
    const options = { preset: quick(), seed: 3 };
    let seen;
    await trainAneurysmModel(cohort(first), {
      ...options,
      steps: 1,
      onStep: (_, read) => void (seen = read()),
    });
    expect((await previewAneurysmPatches(cohort(first), { ...options, count: 3 })).slice(0, -1)).toEqual(
      seen,
    );
  });

  it('stops when cancelled, and frees its tensors', async () => {
    const before = tf.memory().numTensors;
    const controller = new AbortController();
    const options = { preset: quick(), signal: controller.signal, onStep: () => controller.abort() };
    await expect(trainAneurysmModel(cohort(first), options)).rejects.toThrow('abort');
    expect(tf.memory().numTensors).toBe(before);
  });
});

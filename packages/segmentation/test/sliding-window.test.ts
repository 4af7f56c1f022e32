import * as tf from '@tensorflow/tfjs-core';
import { countConfusion, dice } from '@tomokit/metrics-kappa';
import { decodeModel, encodeModel, trainingScansOf } from '@tomokit/model-file';
import { Network, describeArchitecture } from '@tomokit/networks';
import { relativeError } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { loadOnnx, uniformValues } from '@tomokit/testing/onnx';
import { fit } from '@tomokit/training';
import { UNet3d, describeUNet, initUNetWeights } from '@tomokit/unet3d';
import { createRandom, drawNormal, labelMapOn, reorientLike, scalingAffine, volumeOn } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { segmentationModel, slidingWindowMethod as method } from '../src/index.js';
import { gridWithAxes, withAxes } from '../src/sliding-window/prepare.js';

beforeAll(() => useTestBackend());

const grid = { size: [18, 14, 8], affine: scalingAffine([1, 1, 2]) };

/** Each of two boxes shows in one channel only. */
function drawCase(seed) {
  const random = createRandom(seed);
  const left = 1 + (seed % 3);
  const data = Uint8Array.from({ length: 18 * 14 * 8 }, (_, i) => {
    const [x, y] = [(i % 18) - left, Math.floor(i / 18) % 14];
    return y < 3 || y > 10 || x < 0 || x > 12 ? 0 : x < 6 ? 1 : 2;
  });
  const channel = (label) => Float32Array.from(data, (own) => 5 * +(own === label) + drawNormal(random));
  return { scan: [1, 2].map((label) => volumeOn(grid, channel(label))), labels: labelMapOn(grid, data) };
}
const casesOf = (...contents) => contents.map((content, i) => ({ name: `case-${i}`, load: () => content }));
const cases = casesOf(drawCase(1), drawCase(2));

const labels = ['background', 'first', 'second'];
const preprocessing = {
  channels: ['T1', 'PET'].map((name) => ({ name, normalisation: { method: 'z-score' } })),
  axes: 'RAS',
  spacingMm: [1.2, 1.2, 2],
  patchVoxels: [12, 8, 4],
};
const config = {
  labels,
  architecture: { kind: 'unet3d', baseWidth: 4, levels: 2 },
  preprocessing,
  training: {
    ...{ duration: 60, durationUnit: 'steps', rate: 0.03, schedule: 'cosine', weightDecay: 0, batchSize: 2 },
    augmentation: { rotation: { probability: 0.3, degrees: [0, 0, 20] }, mirror: { axes: 'xy' } },
  },
};

async function labelOnce(model, scan, options?) {
  using labeller = method.open(model);
  return await labeller.label(scan, options);
}

it('learns from each channel, with partial labels, and leaks nothing', { tags: 'long' }, async () => {
  const before = tf.memory().numTensors;
  const { scan, labels: whole } = drawCase(3);
  const data = whole.data.map((label, i) => (i < 18 * 14 ? 9 : label % 2));
  const partial = { scan, labels: labelMapOn(grid, data), ignore: 9, unlabelled: ['second'] };
  // Other voxels would move the edges of such small boxes.
  const native = { ...config, preprocessing: { ...preprocessing, spacingMm: [1, 1, 2] } };
  const model = await fit(method, casesOf(drawCase(1), partial), { config: native });
  const unseen = drawCase(5);
  const found = await labelOnce(decodeModel(encodeModel(model)), unseen.scan);
  const confusion = countConfusion(unseen.labels, found.labels, { classes: 3 });
  expect(Math.min(dice(confusion, 1), dice(confusion, 2))).toBeGreaterThan(0.85);
  expect(found.findings).toEqual([]);
  expect(trainingScansOf(model)).toHaveLength(4);
  expect(tf.memory().numTensors).toBe(before);
});

it('resumes to the bytes of an unbroken run, and fine-tunes from its weights', async () => {
  const saved = [];
  const run = (checkpoint?) => {
    const checkpoints = {
      load: async () => checkpoint,
      isDue: () => true,
      save: async (next) => void saved.push(next),
    };
    return fit(method, cases, { config, epochs: 3, checkpoints });
  };
  const from = await run();
  expect(encodeModel(await run(saved[0]))).toEqual(encodeModel(from));
  const still = { ...config, training: { ...config.training, rate: 1e-30 } };
  const { weights } = await fit(method, cases, { config: still, from, steps: 1 });
  expect(weights['head.filter']).toEqual(from.weights['head.filter']);
  const other = { ...still, architecture: { ...config.architecture, levels: 1 } };
  await expect(fit(method, cases, { config: other, from })).rejects.toThrow('cannot change');

  // Labels and channels are matched by name, and a new one changes nothing at first.
  const [t1, pet] = preprocessing.channels;
  const channels = [pet, { ...t1, name: 'new' }, t1];
  const grown = {
    ...still,
    labels: ['background', 'Second', 'third', 'first'],
    preprocessing: { ...preprocessing, channels },
  };
  const tuned = { ...method.init(grown, 0), weights: method.fineTune(from, grown).weights };
  const { scan } = drawCase(3);
  const [before, after] = [await labelOnce(from, scan), await labelOnce(tuned, [scan[1], scan[1], scan[0]])];
  expect(after.labels.data).toEqual(before.labels.data.map((label) => [0, 3, 1][label]));
});

it("turns a scan to the model's axes, and its labels back", async () => {
  const { scan } = drawCase(1);
  const turned = withAxes(scan[0], 'ILA');
  expect([...turned.affine.slice(0, 11)].map(Math.sign)).toEqual(
    [0, -1, 0, 1, 0, 0, 1, 0, -1, 0, 0].map((x) => expect.closeTo(x)),
  );
  expect(gridWithAxes(scan[0], 'ILA').size).toEqual(turned.size);

  const model = method.init({ ...config, preprocessing: { ...preprocessing, axes: 'LAS' } }, 1);
  const found = await labelOnce(model, scan);
  expect(found.findings).toMatchObject([{ code: 'untrained-model' }]);
  expect(new Set(found.labels.data).size).toBeGreaterThan(1);
  const stored = scan.map((channel) => withAxes(channel, 'ILA'));
  const again = (await labelOnce(model, stored)).labels;
  expect(again.affine).toEqual(turned.affine);
  expect(reorientLike(again, grid).data).toEqual(found.labels.data);
  // The same voxels under a mirrored header are, to an RAS model, the same input.
  const mirrored = scan.map((channel) => volumeOn(grid, withAxes(channel, 'LAS').data));
  const inMirror = (await labelOnce(method.init(config, 1), mirrored)).labels;
  expect(inMirror.data).toEqual(withAxes(found.labels, 'LAS').data);
});

const nnUnet = {
  features: [4, 8],
  kernels: [
    [1, 3, 3],
    [3, 3, 3],
  ],
  strides: [
    [1, 1, 1],
    [1, 2, 2],
  ],
  encoderDepths: [1, 1],
  decoderDepths: [1],
};

it.each([
  { kind: 'unet3d', baseWidth: 2, levels: 2 },
  { kind: 'residual-unet', features: [8, 16], pools: [[1, 2, 2]] },
  { kind: 'unet-2d', width: 8, levels: 2 },
  { kind: 'unet-3d', width: 8, levels: 2 },
  { kind: 'plain-conv-unet', ...nnUnet },
  { kind: 'residual-encoder-unet', ...nnUnet },
])('trains, runs and exports $kind', async (architecture) => {
  const model = await fit(method, cases, { config: { ...config, architecture }, steps: 1 });
  const alone = await labelOnce(model, drawCase(1).scan, { spacingMm: 2 });
  expect(alone.labels.size).toEqual([9, 7, 8]);
  expect(await labelOnce(method.join([model, model]), drawCase(1).scan, { spacingMm: 2 })).toEqual(alone);

  const image = uniformValues([1, 2, 4, 8, 12], -1, 1);
  const theirs = await (await loadOnnx((await method.toOnnx(model)).bytes))({ image });
  using network = new Network(
    describeArchitecture(model.metadata.architecture, { unet3d: describeUNet }),
    model.weights,
  );
  const ours = tf.tidy(() =>
    tf.transpose(
      network.predict(tf.transpose(tf.tensor(image.data, [1, 2, 4, 8, 12]), [0, 2, 3, 4, 1])),
      [0, 4, 1, 2, 3],
    ),
  );
  expect(relativeError(theirs.data, await ours.data())).toBeLessThan(1e-4);
  ours.dispose();
});

it('refuses what does not suit the model, and drops no channel', async () => {
  const sizes = { inputChannels: 2, classes: 3, baseWidth: 2, levels: 2 };
  using network = new UNet3d(sizes, initUNetWeights(sizes, createRandom(0)));
  const save = (change) => segmentationModel(network, { labels, ...preprocessing, ...change });
  const model = await save({});
  const { scan, labels: map } = drawCase(1);
  const moved = volumeOn({ ...grid, affine: scalingAffine([1, 1, 2], [3, 0, 0]) }, scan[1].data);
  const never = [{ name: 'never', load: expect.unreachable }];
  const train = (change, options?) => fit(method, never, { config: { ...config, ...change }, ...options });
  const mistakes = [
    ['takes 2 channels, T1, PET, and the scan has 1', () => labelOnce(model, scan[0])],
    ['and the scan has 3', () => labelOnce(model, [...scan, scan[0]])],
    ['case-0: the model takes 2', () => fit(method, casesOf({ scan: scan[0], labels: map }), { config })],
    ['grids differ', () => labelOnce(model, [scan[0], moved])],
    ['label map', () => labelOnce(model, [scan[0], map])],
    ['channel PET holds NaN', () => labelOnce(model, [scan[0], volumeOn(grid, scan[1].data.with(5, NaN))])],
    [
      'MiB of memory',
      async () =>
        labelOnce(await save({ spacingMm: [0.001, 0.001, 0.002] }), scan, { memoryLimitBytes: 2 ** 32 }),
    ],
    ['at axes', () => save({ axes: undefined })],
    ['at axes', () => save({ axes: 'RLS' })],
    ['takes 2 channels, and 1 are named', () => save({ channels: preprocessing.channels.slice(1) })],
    ['gives 3 classes, and 2 labels', () => save({ labels: labels.slice(1) })],
    ['multiples of 8×8×8', () => train({ architecture: { kind: 'unet-3d', width: 8, levels: 4 } })],
    ['more than voxels', () => train({ architecture: { kind: 'impulse', width: 8, levels: 1 } })],
    ['rotate', () => train({ training: { ...config.training, augmentation: { rotate: {} } } })],
    ['a step needs', () => train({}, { memoryLimitBytes: 1 })],
  ];
  for (const [cause, call] of mistakes) await expect(call(), cause).rejects.toThrow(cause);
});

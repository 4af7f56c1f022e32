import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { valueAndGradients } from '@tomokit/ops3d';
import { Baseline } from '@tomokit/sconet';
import { relativeError } from '@tomokit/testing';
import { registerGradients } from '@tomokit/training';
import { afterEach, beforeAll, expect, it, vi } from 'vitest';
import { softDiceLoss } from '../src/dice-loss.js';
import { initOrganModel, previewOrganSamples, trainOrganModel } from '../src/index.js';
import { logitsOf, passInParts } from '../src/baselines/passes.js';
import { patchTensor } from '../src/patches.js';
import { baselinePreset, caseOf, drawBalls, networks, presetFor, segmentOnce } from './scans.js';

const labelled = drawBalls();
const mebibyte = 2 ** 20;

beforeAll(() => useBackend('simd', { threads: 1 }));
afterEach(() => vi.unstubAllEnvs());

it.each(networks)('refuses at once to segment with %s what cannot fit', async (network) => {
  const model = initOrganModel({ preset: presetFor(network) });
  const options = { memoryLimitBytes: 512 * mebibyte };
  await segmentOnce(model, labelled.scan, options);
  // Two bytes for each of 337 million voxels.
  await expect(
    segmentOnce(model, labelled.scan, { ...options, spacingMm: 0.1, onProgress: expect.unreachable }),
  ).rejects.toMatchObject({ code: 'too-large', message: expect.stringMatching(/about 8\d\d MiB.*512 MiB/) });
});

it("honours a Slurm job's memory before it loads a case", async () => {
  vi.stubEnv('SLURM_MEM_PER_NODE', '2000');
  const cases = [{ name: 'never', load: expect.unreachable }];
  await expect(trainOrganModel(cases, { preset: 'unet-3d' })).rejects.toThrow('the limit is 2000 MiB');
});

it('learns a large batch in parts, with the gradient of the whole', async () => {
  await registerGradients();
  const change = {
    architecture: { width: 2 },
    preprocessing: { patchVoxels: [128, 128, 4] },
    training: { batchSize: 11, loss: 'dice' },
  };
  const preset = baselinePreset('unet-2d', change);
  const cases = [caseOf(labelled)];
  const [sample] = await previewOrganSamples(cases, { preset, steps: 1 });
  const { metadata, weights } = initOrganModel({ preset });
  const network = new Baseline(metadata.architecture, weights);
  const lossOf = (logits) => softDiceLoss(logits, sample.labels);
  const pass = passInParts(network, sample, lossOf);
  expect(pass.held).toBeDefined();
  const atOnce = () =>
    lossOf(tf.reshape(network.encode(patchTensor(sample.patches.map(({ image }) => image)))[0], [-1, 3]));
  const [parted, whole] = [() => pass.loss().loss, atOnce].map((loss) =>
    valueAndGradients(loss, Object.values(network.variables)),
  );
  expect((await parted.value.data())[0]).toBeCloseTo((await whole.value.data())[0], 6);
  for (const [i, gradient] of whole.gradients.entries()) {
    expect(relativeError(await parted.gradients[i].data(), await gradient.data())).toBeLessThan(1e-3);
  }
  expect(
    relativeError(await logitsOf(network, sample).data(), await pass.loss().outputs.logits.data()),
  ).toBeLessThan(1e-5);

  const [before, log] = [tf.memory().numTensors, []];
  await trainOrganModel(cases, { preset, steps: 2, onStep: (report) => void log.push(report) });
  expect(log[0].loss).toBeCloseTo((await whole.value.data())[0], 6);
  expect(tf.memory().numTensors).toBe(before);
});

import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { createVariables, readVariables } from '@tomokit/ops3d';
import { createRandom, createVolume, scalingAffine } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { decodeCheckpoint, encodeCheckpoint } from '../src/checkpoint-file.js';
import { fit, fitSchemas } from '../src/index.js';
import { planValidation } from '../src/validation.js';

/** One weight that climbs by 0.1 a step, past the value of the validation scans. */
const climbing = {
  name: 'climbing',
  schema: z.object({ training: fitSchemas.fixed }),
  init: () => ({
    metadata: { task: 'toy', architecture: {}, preprocessing: {}, labels: [], card: {} },
    weights: { w: { shape: [1], data: Float32Array.of(0) } },
  }),
  prepare: async () => ({}),
  sample: () => ({ stepsPerEpoch: 1, draw: () => 0, describe: () => '', prepareAhead: true }),
  learn({ metadata, weights }) {
    const variables = createVariables(weights);
    return {
      network: { variables, trainable: [variables.w], readWeights: () => readVariables(variables) },
      passOver: () => ({ loss: () => tf.neg(tf.sum(variables.w)) }),
      score: () => ({ dice: 1 }),
      describe: () => metadata,
      dispose: () => tf.dispose(variables),
    };
  },
  open: ({ weights }) => weights.w.data[0],
  validator: {
    work: () => ({ step: 100, scan: 17 }),
    score: async (w, [{ scan }]) => ({ score: -Math.abs(w - scan.data[0]) }),
  },
};

const caseOf = (value) => ({
  name: String(value),
  load: () => ({
    scan: createVolume(Float32Array.of(value), {
      size: [1, 1, 1],
      affine: scalingAffine([1, 1, 1]),
      space: 'RAS',
    }),
  }),
});
const training = { duration: 10, durationUnit: 'steps', rate: 0.1, schedule: 'constant', weightDecay: 0 };
const run = (options) =>
  fit(climbing, [caseOf(9)], { config: { training }, validation: [caseOf(0.4)], ...options });

it('keeps the weights that scored best through a checkpoint and an extension, and trains as without', async () => {
  await useBackend('cpu');
  const tensors = tf.memory().numTensors;
  let [models, saved] = [];
  const model = await run({ onModels: (both) => (models = both) });
  expect(model.weights.w.data[0]).toBeCloseTo(0.4, 5);
  expect(model.metadata.card.validation).toMatchObject({ weights: 'best', step: 4, cases: 1 });
  expect(models.last.weights).toEqual((await run({ validation: [] })).weights);
  expect(await run({ config: { training: { ...training, validation: { keep: 'last' } } } })).toEqual(
    models.last,
  );

  const checkpoints = {
    load: async () => saved && decodeCheckpoint(saved),
    isDue: () => false,
    save: async (one) => void (saved = encodeCheckpoint(one)),
  };
  const failing = {
    ...climbing.validator,
    score: (w, cases) =>
      w > 0.7 ? Promise.reject(new Error('stopped')) : climbing.validator.score(w, cases),
  };
  await expect(
    fit({ ...climbing, validator: failing }, [caseOf(9)], {
      config: { training },
      validation: [caseOf(0.4)],
      checkpoints,
    }),
  ).rejects.toThrow('stopped');
  expect(decodeCheckpoint(saved).step).toBe(7);
  expect(await run({ checkpoints })).toEqual(model);

  expect(
    await run({ extend: { steps: 10, to: 15, ...models }, onModels: (both) => (models = both) }),
  ).toEqual(model);
  expect(models.last.weights.w.data[0]).toBeCloseTo(1.5, 5);
  expect(tf.memory().numTensors).toBe(tensors);
});

it('plans at most a tenth of the work, unless one case alone is more, and always scores the last step', () => {
  const random = createRandom(1);
  for (let trial = 0; trial < 300; trial++) {
    const steps = Math.ceil(10 ** (5 * random()));
    const works = Array.from({ length: Math.ceil(60 * random()) }, () => ({
      step: 1,
      scan: 100 ** random() / 10,
      describe: 2,
    }));
    const { count, rounds } = planValidation(works, steps);
    const work = rounds.length * works.slice(0, count).reduce((sum, { scan }) => sum + scan, 2);
    expect(work <= steps / 10 || count * rounds.length === 1).toBe(true);
    expect([rounds.at(-1), new Set(rounds).size, rounds[0] > 0]).toEqual([steps, rounds.length, true]);
  }
});

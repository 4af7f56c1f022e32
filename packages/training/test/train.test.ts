import * as tf from '@tensorflow/tfjs-core';
import { useTestBackend } from '@tomokit/testing/backends';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  binaryCrossEntropy,
  constantRate,
  createAdamW,
  train,
  warmupCosineRate,
  watchForStall,
} from '../src/index.js';

beforeAll(() => useTestBackend());

/** Logistic regression on two points, with a check that nothing is left behind however it ends. */
async function fit(weight, options) {
  const before = tf.memory().numTensors;
  const optimiser = createAdamW([weight]);
  try {
    await train({
      variables: [weight],
      optimiser,
      steps: 40,
      rate: constantRate(0.2),
      prepare: async () => ({ x: tf.tensor([-1, 2]), nested: [tf.tensor([0, 1])] }),
      loss({ x, nested }) {
        const logits = tf.mul(x, weight);
        return { loss: binaryCrossEntropy(logits, nested[0]), outputs: { logits } };
      },
      ...options,
    });
  } finally {
    optimiser.dispose();
    expect(tf.memory().numTensors).toBe(before);
  }
}
const startAt = (value) => tf.variable(tf.scalar(value));

describe('train', () => {
  it('learns, and reports each step with its outputs', async () => {
    const [reports, progress] = [[], []];
    await fit(startAt(-1), {
      onStep: (report) => void reports.push(report),
      onProgress: (p) => progress.push(p),
    });
    expect(reports.map(({ step }) => step)).toEqual(Array.from({ length: 40 }, (_, i) => i + 1));
    expect([...reports[0].outputs.logits]).toEqual([1, -2]);
    expect(reports[0].loss).toBeCloseTo((Math.log1p(Math.E) + Math.log1p(Math.E ** 2)) / 2, 5);
    expect(reports[39].loss).toBeLessThan(0.05);
    expect(progress.at(-1)).toEqual({ stage: 'training', done: 40, total: 40 });
  });

  it('names the step whose loss is NaN, and keeps it from the weights', async () => {
    const weight = startAt(1);
    const failing = fit(weight, {
      prepare: (step) => (step === 3 ? NaN : 1),
      loss: (x) => tf.mul(weight, x),
      describeBatch: () => 'case a',
    });
    await expect(failing).rejects.toMatchObject({
      code: 'diverged',
      message: expect.stringContaining('NaN at step 3, on case a'),
    });
    expect((await weight.data())[0]).toBeCloseTo(0.6, 1);
  });

  it('lets a timer cancel it', async () => {
    await expect(fit(startAt(0), { steps: 1e9, signal: AbortSignal.timeout(20) })).rejects.toThrow(/timeout/);
  });

  it('passes on an error of the loss function', async () => {
    await expect(
      fit(startAt(0), { loss: ({ x }) => binaryCrossEntropy(tf.neg(x), tf.zeros([3])) }),
    ).rejects.toThrow(/shape/);
  });
});

it('warmupCosineRate rises, then falls', () => {
  const rate = warmupCosineRate({ rate: 4, steps: 6, warmupSteps: 2, finalRate: 2 });
  const expected = [2, 4, 4, 3 + Math.SQRT1_2, 3, 3 - Math.SQRT1_2, 2, 2];
  expected.forEach((value, i) => expect(rate(i + 1)).toBeCloseTo(value, 12));
  expect(warmupCosineRate({ rate: 4, steps: 1 })(1)).toBe(4);
});

it('warns ever more rarely while Dice stays 0, and not of steps with nothing to find', () => {
  const messages = [];
  const watch = watchForStall(({ message }) => messages.push(message));
  for (const [steps, dice] of [
    [199, 0],
    [1, 0.1],
    [199, 0],
    [300, NaN],
    [300, null],
    [600, 0],
  ])
    for (let i = 0; i < steps; i++) watch.add(dice);
  watch.end();
  expect(messages).toEqual([200, 400, 799].map((steps) => expect.stringContaining(`0 for ${steps} steps`)));
});

it('prepares ahead only when asked, with the same result, and frees a batch that is never used', async () => {
  async function orderOf(prepareAhead, steps, onStep = () => {}) {
    const [weight, events] = [tf.tidy(() => tf.variable(tf.scalar(0))), []];
    const prepare = (step) => (
      events.push(`prepare ${step}`),
      { x: tf.tensor([-step, 2]), nested: [tf.tensor([0, 1])] }
    );
    await fit(weight, {
      steps,
      prepare,
      prepareAhead,
      onStep: ({ step }) => onStep(events.push(`step ${step}`)),
    }).catch(({ message }) => events.push(message));
    const [value] = await weight.data();
    weight.dispose();
    return { events, value };
  }
  const [plain, ahead] = [await orderOf(false, 2), await orderOf(true, 2)];
  expect(plain.events).toEqual(['prepare 1', 'step 1', 'prepare 2', 'step 2']);
  expect(ahead).toEqual({ events: ['prepare 1', 'prepare 2', 'step 1', 'step 2'], value: plain.value });
  const before = tf.memory().numTensors;
  const stopped = await orderOf(true, 5, () => Promise.reject(new Error('stop')));
  expect(stopped.events).toEqual(['prepare 1', 'prepare 2', 'step 1', 'stop']);
  expect(tf.memory().numTensors).toBe(before);
});

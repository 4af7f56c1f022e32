import { copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { scratchFolder } from '@tomokit/testing';
import { beforeAll, expect, it } from 'vitest';
import { createAdamW, train, warmupCosineRate } from '../src/index.js';
import { openDiskCheckpoints } from '../src/node.js';

beforeAll(() => useBackend('cpu'));

const fixture = join(import.meta.dirname, 'fixtures/checkpoint-1.safetensors');
const version1 = {
  step: 7,
  values: [Float32Array.of(1, -2), Float32Array.of(0.5)],
  optimiser: { step: 7, moments: [{ mean: Float32Array.of(0.25, 0), square: Float32Array.of(4, 8) }] },
  extra: { place: [0.1, 'é'] },
};

/** Each step depends on the weights, the moments, a running statistic and a counter outside them all. */
async function run(options, start = [1, -2]) {
  const [weight, running] = [tf.variable(tf.tensor(start)), tf.variable(tf.scalar(0), false)];
  const steps = [];
  let counter = 0;
  await train({
    variables: [weight],
    statistics: [running],
    optimiser: createAdamW([weight]),
    extra: { getState: () => counter, setState: (state) => (counter = state) },
    steps: 10,
    rate: warmupCosineRate({ rate: 0.1, steps: 10 }),
    prepare: () => Math.sin(++counter),
    loss(x) {
      running.assign(tf.add(running, x));
      return tf.sum(tf.square(tf.sub(weight, running)));
    },
    ...options,
    onStep({ step }) {
      steps.push(step);
      options.onStep?.(step);
    },
  });
  return { steps, weight: await weight.data() };
}

it.each([
  ['cancelled', 5, (controller) => controller.abort(new Error('stop'))],
  [
    'broken off',
    2,
    () => {
      throw new Error('stop');
    },
  ],
])('a run %s in step 4 goes on at step %i, to the same weights', async (_, first, stop) => {
  const path = join(scratchFolder(), 'checkpoint');
  const controller = new AbortController();
  const onStep = (step) => step === 4 && stop(controller);
  await expect(
    run({ checkpoints: openDiskCheckpoints(path), signal: controller.signal, onStep }),
  ).rejects.toThrow('stop');
  const [resumed, unbroken] = [await run({ checkpoints: openDiskCheckpoints(path) }), await run({})];
  expect(resumed).toEqual({ ...unbroken, steps: unbroken.steps.slice(first - 1) });
});

it('refuses the checkpoint of another network', async () => {
  await expect(run({ checkpoints: openDiskCheckpoints(fixture) }, [1, 2, 3])).rejects.toThrow(
    'another network',
  );
});

it('reads version 1, and refuses a newer version and damage', async () => {
  expect(await openDiskCheckpoints(fixture).load()).toEqual(version1);
  const path = join(scratchFolder(), 'checkpoint');
  const text = readFileSync(fixture, 'latin1');
  for (const [changed, cause] of [
    [text.replace('checkpoint":"1', 'checkpoint":"2'), 'update tomokit'],
    [`${text.slice(0, -1)}x`, 'damaged'],
    [text.slice(0, -4), 'cut short'],
  ]) {
    writeFileSync(path, changed, 'latin1');
    await expect(openDiskCheckpoints(path).load()).rejects.toMatchObject({
      file: path,
      message: expect.stringContaining(cause),
    });
  }
});

it('keeps the old checkpoint when a save fails, and writes over a half-written one', async () => {
  const [blocked, littered] = [scratchFolder(), scratchFolder()];
  copyFileSync(fixture, join(blocked, 'c'));
  mkdirSync(join(blocked, 'c.tmp'));
  const store = openDiskCheckpoints(join(blocked, 'c'));
  await expect(store.save({ ...version1, step: 8 })).rejects.toThrow('cannot write it');
  expect(await store.load()).toEqual(version1);

  writeFileSync(join(littered, 'c.tmp'), 'half');
  await openDiskCheckpoints(join(littered, 'c')).save(version1);
  expect(readdirSync(littered)).toEqual(['c']);
});

import * as tf from '@tensorflow/tfjs-core';
import { testBackendPairs } from '@tomokit/testing/backends';
import { describe, expect, it } from 'vitest';
import { useBackend } from '../src/index.js';

describe.each(testBackendPairs)('after a switch from %s to %s', (from, to) => {
  it('tensors, their reshaped forms and variables still work, and again after switching back', async () => {
    await useBackend(from, { threads: 1 });
    // Too long for WebGPU to keep on the CPU.
    const flat = tf.mul(tf.range(0, 6000), 2);
    const columns = tf.reshape(flat, [2000, 3]);
    const picks = tf.add(tf.tensor([1, 0], [2], 'int32'), tf.scalar(1, 'int32'));
    const variable = tf.variable(tf.add(columns, 1));

    await useBackend(to, { threads: 1 });
    expect(await tf.gather(columns, picks).array()).toEqual([
      [12, 14, 16],
      [6, 8, 10],
    ]);
    expect(await tf.max(columns, 0).array()).toEqual([11994, 11996, 11998]);
    expect(await tf.max(flat, 0).array()).toBe(11998);
    variable.assign(tf.sub(variable, columns));

    await useBackend(from, { threads: 1 });
    expect(await tf.sum(variable, 0).array()).toEqual([2000, 2000, 2000]);
  });
});

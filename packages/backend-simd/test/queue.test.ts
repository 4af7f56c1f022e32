import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { evaluateFormula } from '@tomokit/ops3d/kernels';
import fc from 'fast-check';
import { afterEach, expect, it } from 'vitest';

afterEach(() => tf.removeBackend('simd'));

const increment = ({ add, constant }, x) => [add(x, constant(1))];
const ramp = (length, start) => new Float32Array(length).map((_, i) => (start + i) % 251);
const bytesOf = (values) => Buffer.from(values.buffer, values.byteOffset, values.byteLength);

/** The longest is more than can be staged. */
const lengths = [1, 70, 5000, 300_000, 2_200_000];

/** Each acts on a tensor and on a plain array alike. */
const actions = {
  replace: ({ values }, n) => [tf.tensor(ramp(values.length, n)), ramp(values.length, n)],
  addScalar: ({ tensor, values }, n) => [tf.add(tensor, n), values.map((value) => value + n)],
  addRamp: ({ tensor, values }, n) => {
    const other = ramp(values.length, n);
    return [tf.add(tensor, tf.tensor(other)), values.map((value, i) => value + other[i])];
  },
  overwrite: ({ tensor, values }) => [
    evaluateFormula({ formula: increment, operands: [tensor], overwrite: true })[0],
    values.map((value) => value + 1),
  ],
  stockKernel: ({ tensor, values }) => [tf.mod(tensor, 7), values.map((value) => value % 7)],
};

it.each([2, 5])('reads what was launched before, and nothing after, on %i threads', async (threads) => {
  await useBackend('simd', { threads });
  const step = fc.record({
    slot: fc.nat(2 * lengths.length - 2),
    action: fc.constantFrom(...Object.keys(actions)),
    n: fc.nat(9),
    read: fc.constantFrom('later', 'now', undefined, undefined),
  });
  const before = tf.memory();
  const property = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
    const slots = [...lengths, ...lengths.slice(0, -1)]
      .map((length) => ramp(length, 0))
      .map((values) => ({ tensor: tf.tensor(values.slice()), values }));
    const reads = [];
    for (const { slot, action, n, read } of steps) {
      let values;
      const tensor = tf.tidy(() => {
        const result = actions[action](slots[slot], n);
        values = result[1];
        return result[0];
      });
      slots[slot].tensor.dispose();
      slots[slot] = { tensor, values };
      if (read) reads.push([read === 'now' ? tensor.dataSync() : tensor.data(), values]);
    }
    for (const { tensor, values } of slots) {
      reads.push([tensor.data(), values]);
      tensor.dispose();
    }
    for (const [read, values] of reads) expect(bytesOf(await read).equals(bytesOf(values))).toBe(true);
  });
  await fc.assert(property, { seed: threads, numRuns: 4 });
  expect(tf.memory()).toEqual(before);
});

it('keeps the order of more launches than the queue holds', async () => {
  await useBackend('simd', { threads: 3 });
  let [large, small] = [tf.zeros([100_000]), tf.scalar(0)];
  for (let i = 0; i < 3000; i++) {
    const earlier = [large, small];
    [large, small] = [tf.add(large, small), tf.add(small, i % 3)];
    tf.dispose(earlier);
  }
  // After i steps, small is i less 1 unless i is a multiple of 3.
  expect(new Set(await large.data())).toEqual(new Set([(2999 * 3000) / 2 - 2000]));
});

it('finishes its queue when the threads or the kernels change', async () => {
  await useBackend('simd', { threads: 4 });
  const sum = tf.add(tf.mul(tf.ones([500_000]), 3), 2);
  await useBackend('simd', { threads: 1, kernels: 'wasm' });
  expect(new Set(await tf.add(sum, 1).data())).toEqual(new Set([6]));
});

// Values and gradients are checked on every backend by the conformance suite in packages/backends.
import * as tf from '@tensorflow/tfjs-core';
import { useTestBackend } from '@tomokit/testing/backends';
import { beforeAll, expect, it } from 'vitest';
import * as ops from '../src/index.js';

beforeAll(() => useTestBackend());

const x = () => tf.ones([1, 4, 4, 4, 2]);

it.each([
  [
    'filter has shape [3, 3, 3, 5, 1], not [z, y, x, 2, out]',
    () => ops.conv3d(x(), tf.ones([3, 3, 3, 5, 1])),
  ],
  ['joined input has shape', () => ops.conv3d([x(), tf.ones([1, 4, 4, 3, 2])], tf.ones([3, 3, 3, 4, 1]))],
  ['needs sides of 2×2×2 or more', () => ops.maxPool3d(tf.ones([1, 1, 4, 4, 2]))],
  [
    'stride must be a whole number from 1 up',
    () => ops.conv3d(x(), tf.ones([1, 1, 1, 2, 1]), { stride: [1, 0, 1] }),
  ],
  ['2 channels do not divide into 3 groups', () => ops.groupNorm(x(), { groups: 3, epsilon: 0 })],
  ['leakyRelu must be a number from 0 to 1', () => ops.activate(x(), { leakyRelu: true })],
  ['takes float32 tensors, not int32', () => ops.upsample3d(tf.cast(x(), 'int32'))],
  ['cell 3 is not one of 3 cells', () => ops.groupPoints(Int32Array.of(0, 3), 3)],
  ['odd number of taps', () => ops.filterAxis(x(), [1, 1], { axis: 1, border: 'zero' })],
  ['nothing along axis 5', () => ops.filterAxis(x(), [1], { axis: 5, border: 'zero' })],
  ['not a number', () => ops.interpolateAxis(x(), [NaN], { axis: 1 })],
])('says "%s"', (message, misuse) => expect(misuse).toThrow(message));

it('adds up the gradients of a tensor that is used twice, and gives zeros for an unused one', async () => {
  const [input, weight, unused] = [tf.tensor([[3]]), tf.tensor([[2]]), tf.ones([2])];
  const loss = () => ops.linear(ops.linear(input, weight), weight);
  const { value, gradients } = ops.valueAndGradients(loss, [weight, unused]);
  const values = await Promise.all([value, ...gradients].map((tensor) => tensor.data()));
  expect(values.map((data) => [...data])).toEqual([[12], [12], [0, 0]]);
});

it('leaks nothing when the loss throws', () => {
  const weight = tf.tensor([[2]]);
  const before = tf.memory().numTensors;
  expect(() => ops.valueAndGradients(() => ops.conv3d(ops.linear(weight, weight), weight), [weight])).toThrow(
    'shape',
  );
  expect(tf.memory().numTensors).toBe(before);
});

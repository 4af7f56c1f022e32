import * as tf from '@tensorflow/tfjs-core';
import { conv3d, upConv3d, countMultiplyAdds, decodeGrids, linear } from '@tomokit/ops3d';
import { testBackends } from '@tomokit/testing/backends';
import { expect, it } from 'vitest';
import { useBackend } from '../src/index.js';

it.each(testBackends)('counts the multiply-adds of each kind of layer once on %s', async (backend) => {
  await useBackend(backend, { threads: 1 });
  const x = tf.ones([1, 4, 5, 6, 2]);
  const count = (layer) => countMultiplyAdds(() => tf.tidy(layer).dispose());
  expect(await count(() => conv3d(x, tf.ones([3, 3, 3, 2, 7])))).toBe(120 * 27 * 2 * 7);
  expect(await count(() => conv3d(x, tf.ones([1, 3, 3, 2, 7]), { stride: 2 }))).toBe(18 * 9 * 2 * 7);
  expect(await count(() => upConv3d(x, tf.ones([2, 2, 2, 7, 2])))).toBe(120 * 8 * 2 * 7);
  expect(await count(() => linear(x, tf.ones([2, 7])))).toBe(120 * 2 * 7);
  const dense = (to) => ({ weight: tf.ones([4, to]), bias: tf.ones([to]) });
  const layers = { blocks: [[dense(4), dense(4)]], output: dense(3) };
  const args = { grids: [tf.ones([2, 2, 2, 4])], positions: tf.ones([10, 3]), layers };
  expect(await count(() => decodeGrids(args))).toBe(10 * 4 * (4 + 4 + 3));
});

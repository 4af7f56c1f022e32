import * as tf from '@tensorflow/tfjs-core';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { beforeAll, expect, it } from 'vitest';
import { createMuon } from '../src/index.js';

beforeAll(() => useTestBackend());

const [rows, columns] = [27, 4];
/** Orthonormal cosines. */
const basis = (i, k, length) =>
  Math.sqrt((k === 0 ? 1 : 2) / length) * Math.cos((Math.PI * (i + 0.5) * k) / length);
const withSingularValues = (values) =>
  Float32Array.from({ length: rows * columns }, (_, i) =>
    values.reduce(
      (sum, value, k) =>
        sum + value * basis(Math.floor(i / columns), k + 1, rows) * basis(i % columns, k, columns),
      0,
    ),
  );

it.each([[[5, 1, 0.2, 0.03]], [[1e-4, 1e-4, 0, 0]], [[0, 0, 0, 0]]])(
  "puts a filter's singular values %j through the published polynomial, and moves a bias as Adam does",
  async (values) => {
    const shape = [3, 3, 3, 1, columns];
    const [filter, bias] = [shape, [2]].map((sides) => tf.tidy(() => tf.variable(tf.zeros(sides))));
    const gradients = [tf.tensor(withSingularValues(values), shape), tf.tensor([3, -0.5])];
    const optimiser = createMuon([filter, bias]);
    optimiser.update(gradients, 0.1);
    const expected = values.map((value) => {
      let s = value / (Math.hypot(...values) || 1);
      for (let i = 0; i < 5; i++) s = 3.4445 * s - 4.775 * s ** 3 + 2.0315 * s ** 5;
      return -0.1 * 0.2 * Math.sqrt(rows) * s;
    });
    expect(largestDifference(await filter.data(), withSingularValues(expected))).toBeLessThan(2e-4);
    expect(largestDifference(await bias.data(), [-0.1, 0.1])).toBeLessThan(1e-6);
    optimiser.dispose();
    tf.dispose([filter, bias, gradients]);
  },
);

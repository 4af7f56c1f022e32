import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { expect, it } from 'vitest';

const functions = {
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  abs: Math.abs,
  floor: Math.floor,
  rsqrt: (x) => 1 / Math.sqrt(x),
  square: (x) => x * x,
  neg: (x) => -x,
  relu: (x) => Math.max(x, 0),
  leakyRelu: (x) => (x < 0 ? 0.2 * x : x),
  step: (x) => Math.max(Math.sign(x), 0),
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  tanh: Math.tanh,
  elu: (x) => (x < 0 ? Math.expm1(x) : x),
  softplus: (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
};
it.each(Object.keys(functions))('%s over the whole float32 range', async (name) => {
  await useBackend('simd');
  const sweep = Array.from({ length: 2001 }, (_, i) => [1.1 ** (i - 1080), (i - 1000) / 9]).flat();
  const inputs = Float32Array.from([...sweep, -1e30, 1 - 1e-6, Infinity, -Infinity, NaN]);
  const values = tf.tidy(() => tf[name](tf.tensor(inputs)).dataSync());
  const wrong = inputs.filter((x, i) => {
    const expected = Math.fround(functions[name](x));
    return (
      !Object.is(values[i], expected) &&
      !(Math.abs(values[i] - expected) <= 1e-6 * Math.abs(expected) + 1e-38)
    );
  });
  expect([...wrong]).toEqual([]);
});

it.each([1, 2, 5, 16, 33, 47, 118])('argMax takes the first of the largest among %i', async (length) => {
  await useBackend('simd');
  const rows = Array.from({ length: 1031 }, (_, row) =>
    Array.from({ length }, (_, i) =>
      row % 97 ? Math.round(row ** 0.3 * Math.sin(row * i + row)) : -Infinity,
    ),
  );
  expect([...tf.argMax(tf.tensor(rows), -1).dataSync()]).toEqual(
    rows.map((row) => row.indexOf(Math.max(...row))),
  );
});

import * as tf from '@tensorflow/tfjs-core';
import { evaluateStencil } from '@tomokit/ops3d/kernels';
import { relativeError } from '@tomokit/testing';
import { testBackends } from '@tomokit/testing/backends';
import { createRandom } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { useBackend } from '../src/index.js';

const onNumbers = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  min: Math.min,
  max: Math.max,
  abs: Math.abs,
  exp: Math.exp,
  log: Math.log,
};

const stencil = ({ add, sub, mul, min, max, abs, exp, log }, [a, b], [gain]) => [
  mul(gain, sub(a(1, -1, 0), b(-1, 0, 1))),
  max(min(a(-1, 1, -1), b(0, 0, 0)), abs(sub(a(1, 1, 1), gain))),
  add(log(a(0, 0, -1)), exp(b(1, 0, 0))),
];

function byLoops(inputs, [batch, depth, height, width], rim) {
  const clamp = (index, length) => Math.min(Math.max(index, 0), length - 1);
  const results = [];
  for (let n = 0; n < batch; n++)
    for (let z = rim; z < depth - rim; z++)
      for (let y = rim; y < height - rim; y++)
        for (let x = rim; x < width - rim; x++) {
          const reader = (values) => (dx, dy, dz) =>
            values[
              ((n * depth + clamp(z + dz, depth)) * height + clamp(y + dy, height)) * width +
                clamp(x + dx, width)
            ];
          results.push(...stencil(onNumbers, inputs.map(reader), [0.7]));
        }
  return results;
}

async function check(batch, kept, rim) {
  const shape = [batch, ...kept.map((length) => length + 2 * rim)];
  const random = createRandom(1);
  const values = [0, 1].map(() => new Float32Array(tf.util.sizeFromShape(shape)).map(() => 0.1 + random()));
  const inputs = values.map((data) => tf.tensor(data, shape));
  const result = evaluateStencil({ stencil, inputs, parameters: [0.7], rim });
  expect(result.shape).toEqual([batch, ...kept, 3]);
  expect(relativeError(await result.data(), byLoops(values, shape, rim))).toBeLessThan(1e-5);
  tf.dispose([result, inputs]);
}

describe.each(testBackends)('a stencil on %s', (backend) => {
  it('gives what plain loops give, at any size and rim', async () => {
    await useBackend(backend);
    const [side, width] = [4, 14].map((max) => fc.integer({ min: 1, max }));
    const property = fc.asyncProperty(side, fc.tuple(side, side, width), fc.nat(2), check);
    await fc.assert(property, { seed: 1, numRuns: 50 });
    await check(1, [30, 41, 57], 0);
  });
});

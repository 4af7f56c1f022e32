import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import * as ops from '@tomokit/ops3d';
import { relativeError } from '@tomokit/testing';
import { between, noise, triple } from '@tomokit/testing/against-stock';
import { registerGradients } from '@tomokit/training';
import { loadX86Targets } from '@tomokit/x86-emit';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';

const hasMachineCode = (await useBackend('simd')).kernels !== 'wasm';
const [GUARD, GUARD_BYTES] = [0xff, 192];
let damaged = 0;

// Each block starts as NaNs and is followed by more, so a stray read shows in the result, and a stray write here.
beforeAll(async () => {
  await registerGradients();
  const { heap } = tf.backend();
  const [allocate, free] = [heap.allocate.bind(heap), heap.free.bind(heap)];
  heap.allocate = (bytes) => {
    const address = allocate(bytes);
    new Uint8Array(heap.buffer, address, bytes + GUARD_BYTES).fill(GUARD);
    return address;
  };
  heap.free = (address, bytes) => {
    damaged += new Uint8Array(heap.buffer, address + bytes, GUARD_BYTES).filter(
      (byte) => byte !== GUARD,
    ).length;
    free(address, bytes);
  };
});

const channels = fc.oneof(between(1, 20), between(1, 100));
const volume = { batch: between(1, 2), size: triple(3, 13), from: channels };
const of = ({ batch, size, from }) => [batch, ...size, from];

const dense = (from, to) => [[from, to], [to]];
const decoding = [
  {
    size: triple(1, 6),
    width: fc.constantFrom(8, 16, 32, 64),
    classes: between(1, 20),
    count: between(1, 400),
  },
  ({ size, width, classes }) => {
    const block = [[...size, width], ...dense(width, width), ...dense(width, width)];
    return [...block, ...block, ...dense(width, classes)];
  },
  ({ count }, ...parts) => {
    const layer = (i) => ({ weight: parts[i], bias: parts[i + 1] });
    const layers = { blocks: [0, 5].map((i) => [layer(i + 1), layer(i + 3)]), output: layer(10) };
    return ops.decodeGrids({
      grids: [parts[0], parts[5]],
      positions: tf.mul(noise([count, 3], 7), 7),
      layers,
    });
  },
];

const cases = {
  conv3d: [
    { ...volume, to: channels, joined: between(1, 17), taps: triple(1, 3), stride: triple(1, 2) },
    (c) => [of(c), of({ ...c, from: c.joined }), [...c.taps, c.from + c.joined, c.to], [c.to]],
    ({ stride }, a, b, filter, bias) => ops.conv3d([a, b], filter, { stride, bias }),
  ],
  upConv3d: [
    { ...volume, to: channels, taps: triple(1, 2) },
    (c) => [of(c), [...c.taps, c.to, c.from], [c.to]],
    (_, x, filter, bias) => ops.upConv3d(x, filter, { bias }),
  ],
  linear: [
    { rows: between(1, 700), from: channels, to: channels },
    (c) => [
      [c.rows, c.from],
      [c.from, c.to],
      [c.rows, c.to],
    ],
    (_, x, weight, residual) => ops.linear(x, weight, { residual, reluInput: true }),
  ],
  'a norm and pooling': [
    volume,
    (c) => [of(c), [c.from]],
    (_, x, scale) => ops.avgPool3d(ops.instanceNorm(x, { scale, epsilon: 1e-5 })),
  ],
  filterAxis: [
    { ...volume, axis: between(1, 3) },
    (c) => [of(c)],
    ({ axis }, x) => ops.filterAxis(x, [0.2, 0.5, -0.1], { axis, border: 'mirror' }),
  ],
  sampleTrilinear: [
    { ...volume, from: fc.oneof(fc.constant(1), channels), count: between(1, 600) },
    (c) => [of(c).slice(1)],
    ({ count }, grid) => ops.sampleTrilinear(grid, tf.mul(noise([count, 3], 7), 15), { outside: 'zero' }),
  ],
  decodeGrids: decoding,
};

async function resultsWith(kernels, shapes, compute) {
  await useBackend('simd', { kernels, threads: 1 });
  return tf.tidy(() => {
    const inputs = shapes.map((shape, i) => noise(shape, i + 1));
    const y = compute(...inputs);
    const { gradients } = ops.valueAndGradients(
      () => tf.sum(tf.mul(compute(...inputs), noise(y.shape, 9))),
      inputs,
    );
    return [y, ...gradients].map((tensor) => tensor.dataSync());
  });
}

describe.runIf(hasMachineCode)('machine code agrees with WebAssembly, and keeps within its blocks', () => {
  it.each(Object.keys(cases))('in %s of any shape', async (name) => {
    const [draws, shapesOf, compute] = cases[name];
    const property = fc.asyncProperty(fc.noBias(fc.record(draws)), async (drawn) => {
      const run = (kernels) =>
        resultsWith(kernels, shapesOf(drawn), (...inputs) => compute(drawn, ...inputs));
      const expected = await run('wasm');
      for (const target of loadX86Targets())
        (await run(target.name)).forEach((values, i) =>
          expect(relativeError(values, expected[i])).toBeLessThan(1e-4),
        );
      expect(damaged).toBe(0);
    });
    await fc.assert(property, {
      seed: 1,
      numRuns: 8 * Number(process.env.TOMOKIT_FUZZ ?? 1),
      endOnFailure: true,
    });
  });
});

it('decodes in one pass as the stock backend does in many', async () => {
  const [draws, shapesOf, compute] = decoding;
  for (const drawn of fc.sample(fc.noBias(fc.record(draws)), { seed: 2, numRuns: 12 })) {
    const results = [];
    for (const name of ['cpu', 'simd']) {
      await useBackend(name, name === 'simd' ? { threads: 1 } : {});
      results.push(
        tf.tidy(() => compute(drawn, ...shapesOf(drawn).map((shape, i) => noise(shape, i + 1))).dataSync()),
      );
    }
    expect(relativeError(results[1], results[0])).toBeLessThan(1e-5);
  }
  expect(damaged).toBe(0);
});

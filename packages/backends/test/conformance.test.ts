import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-layers';
import * as ops from '@tomokit/ops3d';
import { relativeError } from '@tomokit/testing';
import { testBackends } from '@tomokit/testing/backends';
import { beforeAll, describe, expect, it } from 'vitest';
import { useBackend } from '../src/index.js';
import cases from './fixtures/pytorch.json' with { type: 'json' };

/** The same numbers as in tools/oracles/ops3d.py. */
function noise(shape, seed) {
  let state = 12345 + 7919 * seed;
  const next = () => ((state = (state * 48271) % 2147483647) % 65536) / 32768 - 1;
  return tf.tensor(Float32Array.from({ length: tf.util.sizeFromShape(shape) }, next), shape);
}

const decode = (text) => new Float32Array(Uint8Array.from(Buffer.from(text, 'base64')).buffer);

const grouped =
  (operation) =>
  ([x], { count }) => {
    const cells = Int32Array.from({ length: x.shape[0] }, (_, i) => (i ** 2 % 1009) % count);
    return operation(x, ops.groupPoints(cells, count));
  };

const maxOverCell = grouped((x, grouping) => {
  const occupied = ops.withoutEmptyCells(grouping);
  return ops.gatherFromCells(ops.scatterMax(x, occupied), occupied);
});

const norm =
  (operation) =>
  ([x, scale, offset], options) =>
    operation(x, { scale, offset, epsilon: 1e-5, ...options });

const operations = {
  conv3d: ([filter, bias, ...inputs], options) => ops.conv3d(inputs, filter, { bias, ...options }),
  paddedConv3d: ([filter, x, residual], { padding }) =>
    ops.conv3d(x, filter, { padding, residual, relu: true }),
  interleave3d: (phases) => ops.interleave3d(phases),
  upConv3d: ([x, filter, bias]) => ops.upConv3d(x, filter, { bias }),
  unit: ([x, filter, scale, offset, residual], { groups, ...options }) =>
    ops.conv3d(x, filter, {
      bias: noise(scale.shape, 50),
      norm: { scale, offset, groups, epsilon: 1e-5 },
      residual,
      ...options,
    }),
  gelu: ([x]) => ops.gelu(tf.mul(x, 6)),
  softmax: ([x], { shift = 0 }) => ops.softmax(tf.add(tf.mul(x, 5), shift)),
  batchedProduct: ([a, b], options) => ops.batchedProduct(a, b, options),
  selfAttention([qkv, bias], { groups }) {
    const [windows, tokens] = qkv.shape;
    const own =
      groups &&
      tf.tensor(
        Array.from({ length: windows * tokens }, (_, i) => i ** 2 % groups),
        [windows, tokens],
      );
    return ops.selfAttention(tf.mul(qkv, 3), bias, own);
  },
  activate: ([x, residual], options) => ops.activate(x, { residual, ...options }),
  maxPool3d: ([x], { window }) => ops.maxPool3d(x, window),
  avgPool3d: ([x], { window }) => ops.avgPool3d(x, window),
  upsample3d: ([x], { factor }) => ops.upsample3d(x, factor),
  batchNorm: ([x, scale, offset], { relu, shift = 0 }) =>
    ops.batchNorm(tf.add(x, shift), { scale, offset, relu, epsilon: 1e-3 }).output,
  groupNorm: norm(ops.groupNorm),
  instanceNorm: norm(ops.instanceNorm),
  layerNorm: norm(ops.layerNorm),
  linear: ([x, weight, bias, residual], options) => ops.linear(x, weight, { bias, residual, ...options }),
  scatterMean: grouped(ops.scatterMean),
  scatterMax: grouped(ops.scatterMax),
  maxOverCell,
  maxOverCellWithTies: ([x], options) => maxOverCell([tf.concat([x, x])], options),
  sampleTrilinear: ([grid, residual], { count, outside }) =>
    ops.sampleTrilinear(grid, tf.add(2, tf.mul(4, noise([count, 3], 50))), { outside, residual }),
  resampleAffine: ([grid], options) =>
    ops.resampleAffine(grid, { ...options, affine: Float64Array.from(options.affine) }),
  filterAxis: ([x], options) => ops.filterAxis(x, options.taps, options),
  interpolateAxis: ([x], options) => ops.interpolateAxis(x, options.positions, options),
  adamStep: ([weight, gradient, mean, root], options) =>
    tf.concat(Object.values(ops.adamStep({ weight, gradient, mean, square: tf.square(root) }, options))),
};

const differentiators = {
  valueAndGradients: (loss, inputs) => ops.valueAndGradients(() => loss(...inputs), inputs),
  'tf.valueAndGrads': (loss, inputs) => {
    const { value, grads } = tf.valueAndGrads(loss)(inputs);
    return { value, gradients: grads };
  },
};

describe.each(testBackends)('on %s', (backend) => {
  beforeAll(() => useBackend(backend));

  it.each(cases)('$name of $shapes with $options matches PyTorch', async (expected) => {
    const before = tf.memory().numTensors;
    const inputs = expected.shapes.map(noise);
    const apply = (...tensors) => operations[expected.name](tensors, expected.options);

    const value = tf.tidy(() => apply(...inputs));
    expect(value.shape).toEqual(expected.shape);
    expect(relativeError(await value.data(), decode(expected.value))).toBeLessThan(1e-4);

    const loss = (...tensors) => tf.sum(tf.mul(apply(...tensors), noise(expected.shape, 99)));
    for (const [name, differentiate] of expected.gradients.length ? Object.entries(differentiators) : []) {
      const result = differentiate(loss, inputs);
      for (const [i, gradient] of result.gradients.entries()) {
        expect(gradient.shape).toEqual(expected.shapes[i]);
        const error = relativeError(await gradient.data(), decode(expected.gradients[i]));
        expect(error, `input ${i} by ${name}`).toBeLessThan(1e-4);
      }
      tf.dispose(result);
    }
    tf.dispose([inputs, value]);
    expect(tf.memory().numTensors).toBe(before);
  });

  // The first guess at the mean is taken from the middle rows alone.
  it('normalises a large volume whose middle is unlike the rest', async () => {
    const values = Float32Array.from(
      { length: 40_000 },
      (_, i) => 500 + Math.sin(i) + (i >> 12 === 5 ? 90 : 0),
    );
    const mean = values.reduce((sum, value) => sum + value) / values.length;
    const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
    const normalised = ops.instanceNorm(tf.tensor(values, [1, 40, 40, 25, 1]), { epsilon: 0 });
    const expected = values.map((value) => (value - mean) / Math.sqrt(variance));
    expect(relativeError(await normalised.data(), expected)).toBeLessThan(1e-4);
  });

  it('maxPool3d takes the largest of values that are all negative', async () => {
    const x = tf.tensor([-8, -7, -6, -2, -4, -3, -5, -9, -1, -1, -1, -1], [1, 3, 2, 2, 1]);
    expect([...(await ops.maxPool3d(x).data())]).toEqual([-2]);
  });

  it('pools and upsamples with the largest windows', async () => {
    const x = tf.tensor(
      Float32Array.from({ length: 4096 }, (_, i) => i),
      [2, 8, 8, 8, 4],
    );
    const isCorner = (i) => [2, 5, 8].every((shift) => (i >> shift) % 4 === 3);
    const corners = tf.tensor([...Array(4096).keys()].filter(isCorner), [2, 2, 2, 2, 4]);
    expect(await ops.maxPool3d(x, 4).data()).toEqual(await corners.data());
    const { gradients } = ops.valueAndGradients(() => tf.sum(ops.maxPool3d(x, 4)), [x]);
    const hit = [...(await gradients[0].data())].flatMap((gradient, i) => (gradient === 1 ? i : []));
    expect(hit).toEqual([...(await corners.data())]);
    expect(await ops.avgPool3d(ops.upsample3d(corners, 4), 4).data()).toEqual(await corners.data());
  });

  it('keeps a NaN to the results that read it', async () => {
    const x = tf.tensor2d([1, NaN, 3], [3, 1]);
    expect([...(await ops.interpolateAxis(x, [0, 2, 0.5], { axis: 0 }).data())]).toEqual([1, 3, NaN]);
    // tfjs's own wasm kernel for the maximum drops a NaN.
    if (tf.getBackend() === 'wasm') return;
    const most = ops.scatterMax(x, ops.groupPoints(Int32Array.of(0, 0, 1), 2));
    expect([...(await most.data())]).toEqual([NaN, 3]);
  });

  // An empty region of a grid is all ties.
  it("maxPool3d gives a block's gradient to its first maximum alone, as PyTorch does", async () => {
    const x = tf.tensor([1, 2, 2, 2, 1, 2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 1e-7], [2, 2, 2, 2, 1]);
    const { gradients } = ops.valueAndGradients(() => tf.sum(ops.maxPool3d(x)), [x]);
    expect([...(await gradients[0].data())]).toEqual([0, 1, ...Array(13).fill(0), 1]);
  });
});

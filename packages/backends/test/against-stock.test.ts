import * as tf from '@tensorflow/tfjs-core';
import * as layers from '@tensorflow/tfjs-layers';
import * as ops from '@tomokit/ops3d';
import { relativeError } from '@tomokit/testing';
import { between, channels, expectSame, forAll, noise, triple } from '@tomokit/testing/against-stock';
import { testBackends } from '@tomokit/testing/backends';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { useBackend } from '../src/index.js';

const [tested] = testBackends;
const hasOwnKernels = ['simd', 'webgpu'].includes(tested);

beforeAll(async () => {
  for (const name of ['cpu', 'wasm', tested]) await useBackend(name, { threads: 3 });
});

describe.runIf(hasOwnKernels)("tfjs's own operations", () => {
  const pad = fc.constantFrom('same', 'valid');

  it('conv3d with a 3×3×3 filter', () =>
    forAll({ batch: between(1, 2), size: triple(3, 9), from: channels, to: channels, pad }, (c) =>
      expectSame(
        [
          [c.batch, ...c.size, c.from],
          [3, 3, 3, c.from, c.to],
        ],
        (x, w) => tf.conv3d(x, w, 1, c.pad),
      ),
    ));

  it('conv3d of any filter and stride', () =>
    forAll(
      { size: triple(5, 8), filter: triple(1, 4), strides: triple(1, 3), from: channels, to: channels, pad },
      (c) =>
        expectSame(
          [
            [2, ...c.size, c.from],
            [...c.filter, c.from, c.to],
          ],
          (x, w) => tf.conv3d(x, w, c.strides, c.pad),
        ),
    ));

  it('conv3d of the filters and strides in nnU-Net', () =>
    forAll({ size: triple(3, 14), axes: triple(0, 2), from: channels, to: channels, pad }, (c) =>
      expectSame(
        [
          [2, ...c.size, c.from],
          [...c.axes.map((kind) => (kind ? 3 : 1)), c.from, c.to],
        ],
        (x, w) =>
          tf.conv3d(
            x,
            w,
            c.axes.map((kind) => kind || 1),
            c.pad,
          ),
      ),
    ));

  it('dilated conv3d', () =>
    forAll(
      { dilations: triple(1, 3), pad },
      ({ dilations, pad }) =>
        expectSame(
          [
            [1, 7, 8, 9, 3],
            [3, 2, 3, 3, 5],
          ],
          (x, w) => tf.conv3d(x, w, 1, pad, 'NDHWC', dilations),
          { gradients: false },
        ),
      5,
    ));

  it('conv3dTranspose', () =>
    expectSame(
      [
        [2, 3, 4, 5, 6],
        [3, 3, 3, 7, 6],
      ],
      (x, w) => tf.conv3dTranspose(x, w, [2, 6, 8, 10, 7], 2, 'same'),
      { gradients: false },
    ));

  it('matMul, batched and transposed', () =>
    forAll(
      { size: triple(1, 140), batch: fc.constantFrom([], [2]), a: fc.boolean(), b: fc.boolean() },
      (c) => {
        const [rows, depth, columns] = c.size;
        const shapes = [c.a ? [depth, rows] : [rows, depth], c.b ? [columns, depth] : [depth, columns]];
        return expectSame(
          shapes.map((shape) => [...c.batch, ...shape]),
          (a, b) => tf.matMul(a, b, c.a, c.b),
        );
      },
    ));

  it('matMul of two stacks of small matrices', () =>
    forAll(
      {
        rows: fc.constantFrom(4, 16, 52),
        depth: fc.integer({ min: 1, max: 20 }),
        columns: fc.constantFrom(4, 8, 16, 32, 48),
      },
      (c) =>
        expectSame(
          [
            [3, c.rows, c.depth],
            [3, c.depth, c.columns],
          ],
          (a, b) => tf.matMul(a, b),
        ),
    ));

  it('the fused matMul of a dense layer', () =>
    expectSame([[50, 7], [7, 9], [9]], (a, b, bias) => tf.fused.matMul({ a, b, bias, activation: 'relu' })));

  const shape = fc.array(fc.constantFrom(1, 2, 3, 7, 16, 33), { minLength: 2, maxLength: 4 }).filter((s) => {
    const size = tf.util.sizeFromShape(s);
    return size >= 128 && size < 20_000;
  });
  const flags = fc.array(fc.boolean(), { minLength: 4, maxLength: 4 });

  it.each(['add', 'sub', 'mul', 'maximum', 'minimum', 'squaredDifference'])('%s, broadcasting', (name) =>
    forAll(
      { shape, flags },
      ({ shape, flags }) =>
        expectSame(
          [
            shape.map((n, i) => (flags[i] ? 1 : n)),
            shape.map((n, i) => (flags[i] && !flags[3 - i] ? n : flags[3 - i] && !flags[i] ? 1 : n)),
          ],
          tf[name],
          // tfjs's own gradients of the others cannot broadcast.
          { gradients: ['add', 'sub', 'mul'].includes(name) },
        ),
      8,
    ),
  );

  it.each(['sum', 'mean', 'max', 'min'])('%s over any axes', (name) =>
    forAll({ shape, flags, keep: fc.boolean() }, ({ shape, flags, keep }) => {
      const axes = shape.map((_, i) => i).filter((i) => flags[i]);
      return expectSame([shape], (x) => tf[name](x, axes.length ? axes : null, keep), { gradients: false });
    }),
  );

  it('slice, transpose, concat, split, pad, softmax and tile', () =>
    forAll({ shape, flags }, async ({ shape, flags }) => {
      const axis = flags.filter(Boolean).length % shape.length;
      const begin = shape.map((n, i) => (flags[i] ? n >> 1 : 0));
      const rolled = shape.map((_, i) => (i + axis + 1) % shape.length);
      await expectSame([shape], (x) =>
        tf.slice(
          x,
          begin,
          shape.map((n) => Math.ceil(n / 2)),
        ),
      );
      await expectSame([shape], (x) => tf.transpose(x, rolled));
      await expectSame([shape, shape.with(axis, 5)], (a, b) => tf.concat([a, b, a], axis));
      await expectSame([shape], (x) =>
        tf.pad(
          x,
          begin.map((n, i) => [n % 3, i % 2]),
          0.5,
        ),
      );
      await expectSame([shape], (x) => tf.softmax(x));
      await expectSame([[1, ...shape]], (x) => tf.tile(x, [2, ...begin.map((n) => 1 + (n % 2))]), {
        gradients: false,
      });
    }));

  it('arithmetic on whole numbers and truth values that were made floats', () =>
    expectSame(
      [[9, 31]],
      (x) => {
        const [truths, wholes] = [tf.greater(x, 0.3), tf.cast(tf.mul(x, 9), 'int32')];
        const counts = tf.cast(tf.cast(truths, 'int32'), 'float32');
        return tf.concat([
          tf.mul(truths, x),
          tf.add(wholes, x),
          tf.sum(counts, 0, true),
          tf.div(tf.cast(wholes, 'float32'), 2),
        ]);
      },
      { gradients: false },
    ));

  it('arithmetic on a tile with no repeats', () =>
    expectSame([[2, 3]], (x) => tf.relu(tf.tile(x, [2, 0])), { gradients: false }));

  it('maxPool3d, on its fast path and off it', () =>
    forAll({ size: triple(3, 8), channels, filter: between(2, 3), pad }, (c) =>
      expectSame([[2, ...c.size, c.channels]], (x) => tf.maxPool3d(x, c.filter, 2, c.pad)),
    ));
});

describe.runIf(hasOwnKernels)('operations large enough to be split into many tasks', () => {
  const stock = 'wasm';

  it.each([
    [[3, 17, 18, 19], [3, 6], 5],
    [[1, 4, 6, 5], [150, 7], 277],
    [[10, 1, 30, 31], [1], 24],
  ])('conv3d of %j, joining %j channels into %i', (size, widths, to) =>
    expectSame(
      [[3, 3, 3, tf.util.sum(widths), to], [to], ...widths.map((width) => [...size, width])],
      (filter, bias, ...inputs) => ops.conv3d(inputs, filter, { bias }),
      { stock },
    ),
  );

  it('upConv3d', () =>
    expectSame([[2, 9, 8, 11, 19], [2, 2, 2, 10, 19], [10]], (x, w, bias) => ops.upConv3d(x, w, { bias }), {
      stock,
    }));

  it('linear', () =>
    expectSame(
      [[2501, 37], [37, 291], [291], [2501, 291]],
      (x, w, bias, residual) => ops.linear(x, w, { bias, residual, reluInput: true }),
      { stock },
    ));

  it.each([[[2, 3001, 3]], [[3, 5, 4099]]])('normalisation of %j', async (shape) => {
    const shapes = [shape, [shape[2]], [shape[2]]];
    await expectSame(shapes, (x, scale, offset) => ops.groupNorm(x, { scale, offset, epsilon: 1e-5 }));
  });

  it.each([0, 1, 2])('filterAxis along %i', (axis) =>
    expectSame([[7, 301, 35, 1]], (x) => ops.filterAxis(x, [0.2, 0.5, -0.1], { axis, border: 'mirror' }), {
      stock,
    }),
  );

  it('sampleTrilinear', () =>
    expectSame(
      [[5, 6, 7, 37]],
      (grid) => ops.sampleTrilinear(grid, tf.mul(noise([5000, 3], 7), 8), { outside: 'zero' }),
      { stock },
    ));
});

it.runIf(hasOwnKernels)("fits a lab's own tfjs-layers model as the stock backend does", async () => {
  const histories = [];
  for (const backend of ['cpu', tested]) {
    await tf.setBackend(backend);
    const seeded = (seed) => ({ kernelInitializer: layers.initializers.glorotUniform({ seed }) });
    const model = layers.sequential({
      layers: [
        layers.layers.conv3d({
          inputShape: [7, 8, 9, 2],
          filters: 5,
          kernelSize: 3,
          activation: 'relu',
          ...seeded(1),
        }),
        layers.layers.maxPooling3d({ poolSize: 2 }),
        layers.layers.flatten(),
        layers.layers.dense({ units: 3, ...seeded(2) }),
      ],
    });
    model.compile({ optimizer: 'adam', loss: 'meanSquaredError' });
    const options = { epochs: 4, shuffle: false, verbose: 0 };
    histories.push((await model.fit(noise([4, 7, 8, 9, 2], 1), noise([4, 3], 2), options)).history.loss);
  }
  expect(histories[1].at(-1)).toBeLessThan(histories[1][0]);
  expect(relativeError(histories[1], histories[0])).toBeLessThan(1e-4);
});

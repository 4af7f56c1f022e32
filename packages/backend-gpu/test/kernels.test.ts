import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-layers';
import { useBackend } from '@tomokit/backends';
import * as ops from '@tomokit/ops3d';
import { productWeightGradient } from '@tomokit/ops3d/kernels';
import { between, channels, expectSame, forAll, noise, triple } from '@tomokit/testing/against-stock';
import { testBackends } from '@tomokit/testing/backends';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { defaultTuning, register } from '../src/index.js';
import { USAGE } from '../src/run/buffer-pool.js';

async function useGpu(tuning = {}) {
  await register({ allowSoftware: true, tuning });
  await tf.setBackend('webgpu');
}

const stock = 'wasm';

describe.runIf(testBackends[0] === 'webgpu')('on an adapter', () => {
  beforeAll(() => useBackend(stock));

  const convolution = {
    batch: between(1, 2),
    size: triple(4, 11),
    taps: between(2, 3),
    widths: fc.array(channels, { minLength: 1, maxLength: 2 }),
    to: channels,
    padding: fc.array(fc.tuple(between(-1, 2), between(0, 2)), { minLength: 3, maxLength: 3 }),
    relu: fc.boolean(),
  };

  it.each([
    ['directly', { winogradGain: Infinity }],
    ["by Winograd's method", { winogradGain: 0 }],
    ['in chunks of a small workspace', { winogradGain: 0, workspaceBytes: 40_000, transformChannels: 32 }],
  ])('convolves %s, with both gradients', async (_, tuning) => {
    await useGpu(tuning);
    const check = ({ batch, size, taps, widths, to, padding, relu }) => {
      const sides = size.map((side, axis) => side + padding[axis][0] + padding[axis][1] - taps + 1);
      const filter = [taps, taps, taps, tf.util.sum(widths), to];
      return expectSame(
        [filter, [to], [batch, ...sides, to], ...widths.map((width) => [batch, ...size, width])],
        (filter, bias, residual, ...inputs) => ops.conv3d(inputs, filter, { bias, residual, padding, relu }),
        { stock },
      );
    };
    await forAll(convolution, check, 8);
  });

  it.each(defaultTuning.blocks)('multiplies in blocks of $rows×$columns by $down×$across', async (block) => {
    await useGpu({ blocks: [block] });
    await expectSame(
      [[601, 140], [140, 132], [132], [601, 132]],
      (x, w, bias, residual) => ops.linear(x, w, { bias, residual, reluInput: true }),
      { stock },
    );
  });

  it.each([
    [32, 5],
    [8, 4],
    [6, 3],
  ])('decodes %i channels into %i classes', async (width, classes) => {
    await useGpu();
    const dense = (to) => [[width, to], [to]];
    const block = [[3, 4, 5, width], ...dense(width), ...dense(width)];
    function decode(positions, weight, bias, ...parts) {
      const layer = (i) => ({ weight: parts[i], bias: parts[i + 1] });
      const layers = { blocks: [0, 5].map((i) => [layer(i + 1), layer(i + 3)]), output: { weight, bias } };
      const args = { grids: [parts[0], parts[5]], positions: tf.mul(positions, 6), layers };
      // The third call reads what the second one kept.
      return tf.stack([0, 1, 2].map(() => ops.decodeGrids(args)));
    }
    await expectSame([[300, 3], ...dense(classes), ...block, ...block], decode, { stock, gradients: false });
  });

  it.each([0, Infinity])(
    'interleaves eight convolutions with a Winograd gain of %d',
    async (winogradGain) => {
      await useGpu({ winogradGain });
      const paddingOf = (place) => [4, 2, 1].map((bit, axis) => (place & bit ? [1 - axis, 0] : [-axis, 1]));
      function convolve(x, ...filters) {
        const phases = filters.map((filter, place) => ({ filter, padding: paddingOf(place) }));
        return tf.concat([0, 1, 2, 3].map(() => ops.conv3dPhases({ x, phases })));
      }
      await expectSame([[2, 5, 6, 7, 4], ...Array(8).fill([2, 2, 2, 4, 3])], convolve, {
        stock,
        gradients: false,
      });
    },
  );

  it('keeps a transformed filter only as long as the filter', async () => {
    await useGpu({ winogradGain: 0 });
    const before = tf.memory().numBytesInGPU;
    const [x, filter] = [noise([1, 8, 8, 8, 8], 1), noise([3, 3, 3, 8, 8], 2)];
    const results = [0, 1, 2].map(() => ops.conv3d(x, filter));
    const [first, ...later] = await Promise.all(results.map((result) => result.data()));
    expect(later).toEqual([first, first]);
    tf.dispose([x, filter, results]);
    expect(tf.memory().numBytesInGPU).toBe(before);
  });

  it('does not let an upload overtake work on a recycled buffer', async () => {
    await useGpu();
    const doubled = [1, 2, 3, 4].map((n) =>
      tf.tidy(() => tf.mul(tf.tensor(new Float32Array(999).fill(n)), 2)),
    );
    const values = doubled.map((tensor) => tensor.data());
    tf.dispose(doubled);
    expect((await Promise.all(values)).map((data) => data[998])).toEqual([2, 4, 6, 8]);
  });

  it("tells the caller's own buffers apart", async () => {
    await useGpu();
    const { device } = tf.backend();
    const negated = [1, 2].map((n) => {
      const buffer = device.createBuffer({ size: 16, usage: USAGE.tensor });
      device.queue.writeBuffer(buffer, 0, new Float32Array(4).fill(n));
      const result = tf.tidy(() => tf.neg(tf.tensor({ buffer, zeroCopy: true }, [4])));
      const values = result.data();
      result.dispose();
      return values;
    });
    expect((await Promise.all(negated)).map(([first]) => first)).toEqual([-1, -2]);
  });

  it('takes floats that another backend made from whole numbers, and empty tensors', async () => {
    await useBackend('cpu');
    const floats = tf.cast(tf.tensor1d([1, 2], 'int32'), 'float32');
    await useGpu();
    expect([...(await tf.add(floats, 1).data())]).toEqual([2, 3]);
    const gradient = productWeightGradient({ x: tf.zeros([0, 4]), dy: tf.zeros([0, 1]) });
    expect([...(await gradient.data())]).toEqual([0, 0, 0, 0]);
  });

  it('adds more terms than a shader has buffers', async () => {
    await useGpu();
    await expectSame(Array(21).fill([5, 7]), (...terms) => tf.addN(terms), { stock });
  });

  it('lets a NaN through ReLU and a maximum', async () => {
    await useGpu();
    const largest = tf.tidy(() => tf.max(tf.relu(tf.tensor([1, NaN, -1, 3, 2]))));
    expect([...(await largest.data())]).toEqual([NaN]);
    largest.dispose();
  });

  it('refuses a tensor past the limit of a buffer, and a read that cannot wait', async () => {
    await useGpu();
    const outer = () => tf.tidy(() => tf.add(tf.ones([2 ** 16, 1]), tf.ones([2 ** 16])));
    expect(outer).toThrow(/\[65536, 65536\] is past this GPU's limit/);
    expect(() => tf.tidy(() => tf.neg(tf.ones([4])).dataSync())).toThrow('await tensor.data()');
  });

  it('gives an error, not numbers, after a failed command, until it is registered again', async () => {
    await useGpu();
    const negated = () => tf.tidy(() => tf.neg(tf.ones([4])));
    const [spoilt, later] = [negated(), negated()];
    tf.backend().device.createBuffer({ size: 16, usage: 0 });
    await expect(spoilt.data()).rejects.toThrow('the GPU refused a command');
    await expect(later.data()).rejects.toThrow('the GPU refused a command');
    tf.dispose([spoilt, later]);
    await useGpu();
    const sound = negated();
    expect([...(await sound.data())]).toEqual([-1, -1, -1, -1]);
    sound.dispose();
  });
});

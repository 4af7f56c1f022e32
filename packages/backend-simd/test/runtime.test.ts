import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { registerGradients } from '@tomokit/training';
import { UNet3d, initUNetWeights } from '@tomokit/unet3d';
import { valueAndGradients } from '@tomokit/ops3d';
import { createRandom } from '@tomokit/volume';
import { Heap, Int, when } from '@tomokit/wasm-emit';
import fc from 'fast-check';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { install } from '../src/install.js';
import { defineProgram } from '../src/run/program.js';
import { chooseTarget } from '../src/run/target.js';

const MIB = 2 ** 20;

function gradientBytes() {
  const config = { inputChannels: 1, classes: 2, baseWidth: 3, levels: 3 };
  const network = new UNet3d(config, initUNetWeights(config, createRandom(1)));
  const x = tf.randomUniform([3, 20, 24, 28, 1], 0, 1, 'float32', 1);
  const { value, gradients } = valueAndGradients(
    () => tf.mean(tf.square(network.forward(x))),
    network.trainable,
  );
  const bytes = Buffer.concat([value, ...gradients].map((tensor) => Buffer.from(tensor.dataSync().buffer)));
  tf.dispose([x, value, gradients]);
  network.dispose();
  return bytes;
}

async function useHeapOf(bytes) {
  await install(2, bytes, (await chooseTarget('auto', false)).target);
  await tf.setBackend('simd');
}

beforeAll(registerGradients);
afterEach(() => tf.findBackendFactory('simd') && tf.removeBackend('simd'));

it('gives the same bits with any number of threads', async () => {
  const results = [];
  for (const threads of [1, 2, 7]) {
    await useBackend('simd', { threads });
    results.push(gradientBytes().toString('hex'), gradientBytes().toString('hex'));
  }
  expect(new Set(results).size).toBe(1);
});

it('gives the same bits when tensors must leave the heap', async () => {
  await useHeapOf(256 * MIB);
  const roomy = gradientBytes();
  const used = tf.backend().heap.memory.buffer.byteLength;
  tf.removeBackend('simd');
  await useHeapOf(8 * MIB);
  expect(used).toBeGreaterThan(12 * MIB);
  expect(gradientBytes().equals(roomy)).toBe(true);
});

it('refuses one operation that is larger than the heap, and goes on working', async () => {
  await useHeapOf(MIB);
  expect(() => tf.add(tf.ones([200_000]), 1)).toThrow('one operation needs 2 MiB');
  expect(tf.sum(tf.ones([1000])).dataSync()[0]).toBe(1000);
});

it('hands out no view of memory that it reuses', async () => {
  await useBackend('simd');
  const threes = tf.add(tf.ones([2, 500]), 2);
  const [values, row] = [await threes.data(), tf.unstack(threes)[1]];
  threes.dispose();
  for (let i = 0; i < 4; i++) tf.add(tf.zeros([2, 500]), 7);
  expect(new Set([...values, ...(await row.data())])).toEqual(new Set([3]));
});

it('keeps its heap flat over many steps', async () => {
  await useBackend('simd');
  const heapAfterStep = () => (gradientBytes(), tf.backend().heap.memory.buffer.byteLength);
  const first = heapAfterStep();
  for (let i = 0; i < 5; i++) expect(heapAfterStep()).toBe(first);
});

it('raises a trap on any thread, and goes on working', async () => {
  await useBackend('simd', { threads: 3, kernels: 'wasm' });
  const trapping = defineProgram((_, { task }) => when(task.rem(2), () => Int.load(-4)));
  expect(() => (trapping(null, 1000, {}), tf.backend().pool.wait())).toThrow('a kernel failed');
  expect(tf.sum(tf.ones([200, 1000]), 1).dataSync()).toEqual(new Float32Array(200).fill(1000));
});

it.each([0, 1.5, NaN, 1e6])('refuses %d threads', async (threads) => {
  await expect(useBackend('simd', { threads })).rejects.toThrow('threads must be a whole number');
});

it('allocates blocks that never overlap, and gets all its room back', () => {
  const steps = fc.array(fc.record({ bytes: fc.nat(9000), free: fc.option(fc.nat()) }), { maxLength: 60 });
  const property = fc.property(steps, (steps) => {
    const heap = new Heap(MIB);
    const live = [];
    for (const { bytes, free } of steps) {
      const address = heap.allocate(bytes);
      expect(live.some(([start, size]) => start < address + bytes && address < start + size)).toBe(false);
      live.push([address, bytes]);
      if (free !== null) heap.free(...live.splice(free % live.length, 1)[0]);
    }
    for (const block of live) heap.free(...block);
    expect(heap.allocate(MIB - 1000)).toBeDefined();
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

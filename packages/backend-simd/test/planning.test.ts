import { execFileSync } from 'node:child_process';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { conv3d } from '@tomokit/ops3d';
import { winogradMatrices, winogradSpans } from '@tomokit/ops3d/kernels';
import { relativeError } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { planConvolution, planFilterGradient } from '../src/programs/winograd-plan.js';
import { cgroupCores } from '../src/run/cores.js';

const times = (matrix, vector) => matrix.map((row) => row.reduce((sum, c, i) => sum + c * vector[i], 0));

const filters = [
  [1, 1],
  [2, 1],
  [3, 1],
  [3, 2],
];

it.each(filters.flatMap((filter) => winogradSpans(...filter).map((span) => [span, ...filter])))(
  'correlates %i samples with %i taps at stride %i',
  (span, taps, stride) => {
    const { input, filter, output } = winogradMatrices(span, taps, stride);
    const samples = [3, -1, 4, 1, -5, 9, 2, 6].slice(0, span);
    const weights = [2, 7, -1].slice(0, taps);
    const products = times(input, samples).map((value, i) => value * times(filter, weights)[i]);
    const results = times(output, products);
    expect(results).toHaveLength((span - taps) / stride + 1);
    results.forEach((value, i) =>
      expect(value).toBeCloseTo(times([weights], samples.slice(i * stride))[0], 9),
    );
  },
);

it.each([8, 64, 224, 512, 1344])(
  'stays within 10⁻⁴ with the largest tiles for %i channels',
  async (channels) => {
    await useBackend('simd');
    const x = tf.randomUniform([1, 24, 12, 12, channels], -1, 1, 'float32', 1);
    const filter = tf.randomUniform([3, 3, 3, channels, 8], -1, 1, 'float32', 2);
    // A filter of this shape takes the direct method.
    const direct = tf.conv3d(x, tf.pad(filter, [[1, 1], ...Array(4).fill([0, 0])]), 1, 'same');
    expect(relativeError(conv3d(x, filter).dataSync(), direct.dataSync())).toBeLessThan(1e-4);
  },
);

it.each([
  [48, 64, 64],
  [12, 256, 256],
])('has work for 64 threads in a patch of %i³ from %i to %i channels', (side, inputs, outputs) => {
  const convolution = { batch: 1, size: [side, side, side], taps: [3, 3, 3], inputs, outputs };
  const machine = { threads: 64, target: { name: 'avx512', lanes: 16, registers: 32 } };
  const forward = planConvolution(convolution, machine);
  const backward = planFilterGradient({ ...convolution, batch: 10 }, machine);
  expect(forward.blocks.count * forward.columns.count).toBeGreaterThanOrEqual(48);
  expect(backward.shares.count * backward.inputs.count * backward.outputs.count).toBeGreaterThanOrEqual(48);
});

it.each([
  [3, '0::/', { '//cpu.max': '250000 100000\n' }],
  [2, '0::/job/step', { '//job/cpu.max': '200000 100000\n', '//job/step/cpu.max': 'max 100000\n' }],
  [
    4,
    '3:memory:/a\n2:cpu,cpuacct:/a',
    { '/cpu,cpuacct/cpu.cfs_quota_us': '40000\n', '/cpu,cpuacct/cpu.cfs_period_us': '10000\n' },
  ],
  [Infinity, '2:cpu:/', { '/cpu/cpu.cfs_quota_us': '-1\n', '/cpu/cpu.cfs_period_us': '100000\n' }],
  [Infinity, '', {}],
])('finds a quota of %d cores for %j', (cores, memberships, files) => {
  const read = (file) =>
    file === '/proc/self/cgroup' ? memberships : (files[file.replace('/sys/fs/cgroup', '')] ?? '');
  expect(cgroupCores(read)).toBe(cores);
});

it('convolves alike with the engine tuned', () => {
  const run = (tuneEngine) => {
    const program = `
      import * as tf from '@tensorflow/tfjs-core';
      import { useBackend } from '@tomokit/backends';
      import { conv3d } from '@tomokit/ops3d';
      await useBackend('simd', { kernels: 'wasm', tuneEngine: ${tuneEngine} });
      const [x, w] = [[2, 9, 12, 7, 19], [3, 3, 3, 19, 24]].map((shape) => tf.randomUniform(shape, -1, 1, 'float32', 1));
      console.log(JSON.stringify([...conv3d(x, w).dataSync()]));`;
    return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', program]).toString());
  };
  expect(relativeError(run(true), run(false))).toBeLessThan(1e-4);
});

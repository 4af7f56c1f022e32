import { MathBackendCPU } from '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import { register } from '@tomokit/backend-gpu';
import { accelerate, convolve } from '@tomokit/ops3d/kernels';
import { TomokitError } from '@tomokit/volume';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { useBackend } from '../src/index.js';
import { measureSpeed } from '../src/probe.js';

vi.mock('@tomokit/backend-gpu', () => ({ register: vi.fn() }));
vi.mock('../src/probe.js', { spy: true });

// The cpu backend stands in for a graphics card.
tf.copyRegisteredKernels('cpu', 'webgpu');
tf.registerBackend('webgpu', () => Object.assign(new MathBackendCPU(), { firstUse: false }), 0);

function plugIn(adapter, software = false) {
  register.mockImplementation(async ({ allowSoftware }) => {
    if (software && !allowSoftware) throw new TomokitError('backend', `${adapter} is software`);
    return { adapter, software };
  });
}

const setSpeeds = (webgpu, simd = 400) =>
  measureSpeed.mockImplementation(async () => ({ webgpu, simd })[tf.getBackend()]);

/** By default, an hour's work for the CPU. On the GPU, its trial gives `onGpu`. */
const job = ({ onGpu = [1, -200.01], ...more } = {}) => ({
  multiplyAdds: 7e14,
  passes: 1000,
  trial: async () => [tf.getBackend() === 'webgpu' ? onGpu : [1, -200]],
  ...more,
});

beforeEach(() => {
  register.mockClear();
  setSpeeds(8000);
});

afterEach(() => {
  if (tf.getKernel(convolve.kernelName, 'webgpu')) tf.unregisterKernel(convolve.kernelName, 'webgpu');
});

it('auto takes a hardware GPU', async () => {
  plugIn('a card');
  expect(await useBackend('auto', { threads: 3 })).toEqual({
    name: 'webgpu',
    device: 'a card',
    software: false,
    threads: 3,
  });
  expect([tf.getBackend(), tf.backend().threads]).toEqual(['webgpu', 3]);
});

it('auto takes it for a long job on which it agrees with the CPU', async () => {
  plugIn('a card');
  expect(await useBackend('auto', { threads: 1, work: job() })).toMatchObject({ name: 'webgpu' });
  expect(tf.getBackend()).toBe('webgpu');
});

it.each([
  ['a second of work', { multiplyAdds: 1e10, passes: 1 }],
  ['many passes that each take less than their launch', { multiplyAdds: 1e14, passes: 1e6 }],
])('auto starts no GPU for %s', async (_, size) => {
  plugIn('a card');
  const { name, whyNoGpu } = await useBackend('auto', { threads: 1, work: job(size) });
  expect([name, whyNoGpu]).toEqual(['simd', expect.stringContaining('too small')]);
  expect(register).not.toHaveBeenCalled();
});

it.each([
  ['is hardly faster', 500, job(), "500 GFLOP/s to the CPU's 400"],
  ['is twice as fast on an unknown job', 800, undefined, 'gain too little'],
  ['cannot repay its start', 900, job({ multiplyAdds: 4e12, passes: 1 }), 'gain too little'],
  ['gives other values', 8000, job({ onGpu: [2, -200] }), 'differ'],
  ['gives NaN', 8000, job({ onGpu: [NaN, -200] }), 'differ'],
  ['gives fewer values', 8000, job({ onGpu: [1] }), 'differ'],
  ['fails in the trial', 8000, job({ trial: () => Promise.reject(new Error('device lost')) }), 'device lost'],
])('auto leaves a GPU that %s, and says so', async (_, gflops, work, why) => {
  plugIn('a card');
  setSpeeds(gflops);
  const { name, whyNoGpu } = await useBackend('auto', { threads: 1, work });
  expect([name, tf.getBackend(), whyNoGpu]).toEqual(['simd', 'simd', expect.stringContaining(why)]);
});

it('refuses work that was not awaited', async () => {
  const work = Promise.resolve(job());
  await expect(useBackend('auto', { work })).rejects.toMatchObject({ code: 'bad-argument' });
});

it('a software adapter is used only when webgpu is named', async () => {
  plugIn('an emulator', true);
  expect(await useBackend('webgpu')).toMatchObject({ name: 'webgpu', software: true });
  expect(await useBackend('auto', { threads: 1 })).toMatchObject({
    name: 'simd',
    threads: 1,
    whyNoGpu: 'an emulator is software',
  });
  expect(tf.getBackend()).toBe('simd');
});

it('a GPU that computes wrongly is passed over by auto, and is an error when named', async () => {
  plugIn('a faulty card');
  accelerate(convolve, 'webgpu', ({ inputs }) => tf.zerosLike(inputs[0]));
  const whyNoGpu = expect.stringContaining('wrong results');
  expect(await useBackend('auto', { threads: 1 })).toMatchObject({ name: 'simd', whyNoGpu });
  await expect(useBackend('webgpu')).rejects.toMatchObject({ code: 'backend', message: whyNoGpu });
  expect(tf.getBackend()).toBe('simd');
});

import { MathBackendCPU } from '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import { register } from '@tomokit/backend-gpu';
import { accelerate, convolve } from '@tomokit/ops3d/kernels';
import { TomokitError } from '@tomokit/volume';
import { afterEach, expect, it, vi } from 'vitest';
import { useBackend } from '../src/index.js';

vi.mock('@tomokit/backend-gpu', () => ({ register: vi.fn() }));

// The cpu backend stands in for a graphics card.
tf.copyRegisteredKernels('cpu', 'webgpu');
tf.registerBackend('webgpu', () => Object.assign(new MathBackendCPU(), { firstUse: false }), 0);

function plugIn(adapter, software = false) {
  register.mockImplementation(async ({ allowSoftware }) => {
    if (software && !allowSoftware) throw new TomokitError('backend', `${adapter} is software`);
    return { adapter, software };
  });
}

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

it('a software adapter is used only when webgpu is named', async () => {
  plugIn('an emulator', true);
  expect(await useBackend('webgpu')).toMatchObject({ name: 'webgpu', software: true });
  expect(await useBackend('auto', { threads: 1 })).toEqual({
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

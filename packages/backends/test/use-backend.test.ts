import * as tf from '@tensorflow/tfjs-core';
import { expect, it } from 'vitest';
import { useBackend } from '../src/index.js';

it('registers nothing until asked, and then only activates what was named', async () => {
  expect(tf.findBackendFactory('simd')).toBeNull();
  expect(await useBackend('simd', { threads: 2 })).toMatchObject({ name: 'simd', threads: 2 });
  expect(tf.getBackend()).toBe('simd');
  expect(await useBackend('wasm', { threads: 2 })).toEqual({ name: 'wasm', threads: 1 });
  expect(tf.getBackend()).toBe('wasm');
});

it('lists the choices for an unknown name', async () => {
  await expect(useBackend('cuda')).rejects.toThrow("there is no backend 'cuda': choose auto, simd, wasm");
});

it.each(['auto', 'tensorflow'])('refuses senseless threads for %s', async (name) => {
  await expect(useBackend(name, { threads: 0 })).rejects.toThrow('threads must be a whole number');
});

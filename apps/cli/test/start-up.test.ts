import { expect, it, vi } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallData } from './small-data.js';

vi.mock('@tensorflow/tfjs-core', () => {
  throw new Error('TensorFlow.js was loaded');
});

it('--help and info do not load TensorFlow.js', async () => {
  const { at } = await smallData();
  expect((await tomokit('--help')).status).toBe(0);
  expect((await tomokit('info', at('head.nii.gz'))).status).toBe(0);
  await expect(import('@tomokit/unet3d')).rejects.toThrow();
});

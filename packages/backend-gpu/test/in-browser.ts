// Runs in the page: a U-Net's prediction and gradients, on WebGPU and on tfjs's plain backend.
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-backend-cpu';
import { valueAndGradients } from '@tomokit/ops3d';
import { registerGradients } from '@tomokit/training';
import { UNet3d, initUNetWeights } from '@tomokit/unet3d';
import { createRandom } from '@tomokit/volume';
import { register } from '../src/index.js';

globalThis.computeOn = async (backend) => {
  if (backend === 'webgpu') await register({ allowSoftware: true, tuning: { winogradGain: 0 } });
  await tf.setBackend(backend);
  await registerGradients();
  const config = { inputChannels: 4, classes: 1, baseWidth: 4, levels: 1 };
  const unet = new UNet3d(config, initUNetWeights(config, createRandom(1)));
  const x = tf.randomUniform([1, 8, 8, 8, 4], -1, 1, 'float32', 1);
  const logits = unet.predict(x);
  const { gradients } = valueAndGradients(() => tf.mean(tf.square(unet.forward(x))), unet.trainable);
  return {
    backend: tf.getBackend(),
    logits: [...(await logits.data())],
    gradient: [...(await gradients[0].data())],
  };
};

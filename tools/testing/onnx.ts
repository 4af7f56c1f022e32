import * as tf from '@tensorflow/tfjs-core';
import { createRandom, drawUniform } from '@tomokit/volume';
import { InferenceSession, Tensor, env } from 'onnxruntime-web';
import { onTestFinished } from 'vitest';

env.wasm.numThreads = 1;

/** Loads a file into onnxruntime for the current test. The function gives its one output for named inputs. */
export async function loadOnnx(bytes: Uint8Array) {
  const session = await InferenceSession.create(bytes);
  onTestFinished(() => session.release());
  return async (inputs: Record<string, { shape: number[]; data: Float32Array }>) => {
    const feeds = Object.entries(inputs).map(([name, { shape, data }]) => [name, new Tensor(data, shape)]);
    const [{ dims, data }] = Object.values(await session.run(Object.fromEntries(feeds)));
    return { shape: dims, data: data as Float32Array };
  };
}

export function uniformValues(shape: number[], low: number, high: number, seed = 0) {
  const random = createRandom(seed);
  const data = new Float32Array(tf.util.sizeFromShape(shape)).map(() => drawUniform(random, low, high));
  return { shape, data };
}

/** Fresh weights hide mistakes: their norms do nothing, some layers are zero, and their signal fades. */
export function likeTrained(weights, seed = 0) {
  const entries = Object.entries(weights).map(([name, { shape }], i) => {
    const limit = Math.sqrt((name.endsWith('filter') ? 5 : 2) / tf.util.sizeFromShape(shape.slice(0, -1)));
    const range = shape.length > 1 ? [-limit, limit] : /scale|variance/.test(name) ? [0.5, 1.5] : [-0.3, 0.3];
    return [name, uniformValues(shape, ...range, 1000 * seed + i)];
  });
  return Object.fromEntries(entries);
}

/** The values of [batch, z, y, x, channels] in ONNX's order. */
export function channelsFirst(x: tf.Tensor) {
  const turned = tf.tidy(() => tf.transpose(tf.reshape(x, [x.shape[0], -1, x.shape[4]!]), [0, 2, 1]));
  return turned.data<'float32'>().finally(() => turned.dispose());
}

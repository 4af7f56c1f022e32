import * as tf from '@tensorflow/tfjs-core';
import type { LabelMap, Volume } from '@tomokit/volume';
import { checkVolume, wrongArgument } from '@tomokit/volume/internal';
import { activeBackendName } from './kernels/kernel.js';
import { upload } from './kernels/upload.js';
import { checkTensor } from './shapes.js';

/** Weights as plain data, by name. */
export type PlainWeights = Record<string, { shape: number[]; data: Float32Array }>;

function checkNamed(record: object, name: string): void {
  if (typeof record !== 'object' || record === null || record instanceof Promise)
    throw wrongArgument(record, name, 'an object that holds each under its name');
}

/** The voxels as a float32 tensor of [z, y, x, 1]. */
export function volumeToTensor(volume: Volume | LabelMap): tf.Tensor4D {
  checkVolume(volume, 'the volume');
  const { data, size } = volume;
  return upload({ values: data, shape: [size[2], size[1], size[0], 1] }) as tf.Tensor4D;
}

/** Creates a `tf.Variable` for each named array. You dispose them. */
export function createVariables(
  weights: Readonly<Record<string, { readonly shape: readonly number[]; readonly data: Float32Array }>>,
): Record<string, tf.Variable> {
  checkNamed(weights, 'the weights');
  for (const [name, weight] of Object.entries(weights))
    if (!weight?.shape || !ArrayBuffer.isView(weight.data))
      throw wrongArgument(weight, name, '{ shape, data }');
  activeBackendName();
  return tf.tidy(() =>
    Object.fromEntries(
      Object.entries(weights).map(([name, { shape, data }]) => [
        name,
        tf.variable(tf.tensor(data, [...shape])),
      ]),
    ),
  );
}

/** The tensors' current values, as named arrays. */
export async function readVariables(variables: Readonly<Record<string, tf.Tensor>>): Promise<PlainWeights> {
  checkNamed(variables, 'the variables');
  const weights: PlainWeights = {};
  for (const [name, tensor] of Object.entries(variables)) {
    checkTensor(name, tensor);
    weights[name] = { shape: [...tensor.shape], data: await tensor.data<'float32'>() };
  }
  return weights;
}

/** A tensor's values. The tensor is disposed. */
export async function takeValues(tensor: tf.Tensor): Promise<Float32Array> {
  try {
    return await tensor.data<'float32'>();
  } finally {
    tensor.dispose();
  }
}

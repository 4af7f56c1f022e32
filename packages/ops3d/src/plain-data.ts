import * as tf from '@tensorflow/tfjs-core';
import type { LabelMap, Volume } from '@tomokit/volume';
import { upload } from './kernels/upload.js';

type PlainWeights = Record<string, { shape: number[]; data: Float32Array }>;

/** The voxels as a float32 tensor of [z, y, x, 1]. */
export function volumeToTensor({ data, size }: Volume | LabelMap): tf.Tensor4D {
  return upload({ values: data, shape: [size[2], size[1], size[0], 1] }) as tf.Tensor4D;
}

/** A variable for each named array. You dispose them. */
export function createVariables(
  weights: Readonly<Record<string, { readonly shape: readonly number[]; readonly data: Float32Array }>>,
): Record<string, tf.Variable> {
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
  const weights: PlainWeights = {};
  for (const [name, tensor] of Object.entries(variables)) {
    weights[name] = { shape: [...tensor.shape], data: await tensor.data<'float32'>() };
  }
  return weights;
}

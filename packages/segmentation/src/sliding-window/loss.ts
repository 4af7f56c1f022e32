import * as tf from '@tensorflow/tfjs-core';
import { untaped } from '@tomokit/ops3d';
import type { Network } from '@tomokit/networks';
import type { PatchBatch } from '@tomokit/patch-sampler';
import { type PartialLabels, diceCrossEntropy, regionDiceCrossEntropy } from '@tomokit/training';
import type { SlidingWindowConfig } from './config.js';
import { labelScores, regionsOf } from './regions.js';

/** The outputs that get a loss, finest first. As in nnU-Net, deep supervision leaves out the coarsest. */
function taughtOutputs({ description }: Network): string[] {
  const all = Object.keys(description.values)
    .filter((name) => /^logits\d*$/.test(name))
    .sort();
  return all.length > 1 ? all.slice(0, -1) : all;
}

/** Each block's label is that of its middle voxel, or of the one just after the middle. */
function coarsen({ data, shape }: PatchBatch['labels'], [, nz, ny, nx]: number[]): Int32Array {
  if (shape[0] * nz * ny * nx === data.length) return data;
  const coarse = new Int32Array(shape[0] * nz * ny * nx);
  const [dz, dy, dx] = [shape[1] / nz, shape[2] / ny, shape[3] / nx];
  for (let z = 0, at = 0; z < shape[0] * nz; z++)
    for (let y = 0; y < ny; y++) {
      const row = ((z * dz + (dz >> 1)) * shape[2] + y * dy + (dy >> 1)) * shape[3] + (dx >> 1);
      for (let x = 0; x < nx; x++) coarse[at++] = data[row + x * dx];
    }
  return coarse;
}

/** A batch's loss, with each coarser output weighted half as much, and full-resolution label scores. */
export function lossOf(
  network: Network,
  { images, labels }: Pick<PatchBatch, 'images' | 'labels'>,
  config: SlidingWindowConfig,
  partial: PartialLabels,
): { loss: tf.Tensor; outputs: { logits: tf.Tensor } } {
  const { dice } = config.training;
  const regions = regionsOf(config);
  const options = { ...partial, foregroundOnly: dice !== undefined, perSample: dice === 'sample' };
  const image = tf.tensor(images.data, images.shape);
  const outputs = network.run({ image }, taughtOutputs(network), { training: true });
  const losses = outputs.map((logits, level) => {
    const truth = coarsen(labels, logits.shape);
    const loss = regions
      ? regionDiceCrossEntropy(logits, truth, { ...options, regions })
      : diceCrossEntropy(logits, truth, options);
    return tf.mul(loss, 2 ** -level / (2 - 2 ** (1 - outputs.length)));
  });
  const logits = regions ? untaped(() => labelScores(outputs[0], regions)) : outputs[0];
  return { loss: losses.reduce((sum, loss) => tf.add(sum, loss)), outputs: { logits } };
}

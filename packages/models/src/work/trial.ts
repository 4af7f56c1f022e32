import * as tf from '@tensorflow/tfjs-core';
import { type Description, NetworkBase, type Shapes, channelsOf } from '@tomokit/networks';
import { createRandom, drawUniform } from '@tomokit/volume';
import { type Pass, product } from './passes.js';

/** The shape of each input. The implicit U-Net's `cells` have two of its image's voxels a side. */
export function shapesOf({ inputs, values }: Description, [x, y, z]: readonly number[], points = 1): Shapes {
  const shapeOf = (name: string) => {
    const sides = [z, y, x].map((side) => (name === 'cells' ? side / 2 : side));
    return [...(values[name].shape.length === 2 ? [points] : [1, ...sides]), channelsOf(values[name])];
  };
  return Object.fromEntries(inputs.map((name) => [name, shapeOf(name)]));
}

/** Small random inputs. They leave two voxels a side at the coarsest level, for normalisation to average. */
function smallInputs({ description, patchVoxels }: Pass): Record<string, tf.Tensor | Float32Array> {
  const random = createRandom(0);
  const multiples = description.multiple.toReversed().map((n) => (description.values.cells ? 2 * n : n));
  const sides = multiples.map((n, i) => Math.min(patchVoxels[i], n * Math.max(2, Math.ceil(16 / n))));
  const entries = Object.entries(shapesOf(description, sides, 1000)).map(([name, shape]) => {
    // Coordinates from 0 to 0.5 are valid both in SCONet's unit cube and as a patch's voxel indices.
    const [least, most] = shape.length === 2 ? [0, 0.5] : [-1, 1];
    const values = Float32Array.from({ length: product(shape) }, () => drawUniform(random, least, most));
    return [name, shape.length === 2 ? values : tf.tensor(values, [...shape])] as const;
  });
  return Object.fromEntries(entries);
}

/** A network's outputs on seeded noise. If it `learns`, a loss and its gradients instead. */
export async function runTrial(pass: Pass, learns: boolean): Promise<Float32Array[]> {
  if (learns) await (await import('@tomokit/training')).registerGradients();
  const network = new NetworkBase(pass.description, await pass.weights());
  let results: tf.Tensor[] = [];
  try {
    results = tf.tidy(() => {
      const inputs = smallInputs(pass);
      const run = (training: boolean) => network.run(inputs, ['logits'], { training })[0];
      if (!learns) return [run(false)];
      const { value, grads } = tf.variableGrads(() => tf.mean(tf.square(run(true))), network.trainable);
      return [value, ...Object.values(grads)];
    });
    const [first, ...gradients] = await Promise.all(results.map((result) => result.data<'float32'>()));
    // Joined, since a bias before a normalisation has only rounding error as its gradient, useless alone.
    const joined = new Float32Array(gradients.reduce((sum, { length }) => sum + length, 0));
    gradients.reduce((at, values) => (joined.set(values, at), at + values.length), 0);
    return learns ? [first, joined] : [first];
  } finally {
    tf.dispose(results);
    network.dispose();
  }
}

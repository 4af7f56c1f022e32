// The networks of a stage's folds, as one model for the sliding window.
import * as tf from '@tensorflow/tfjs-core';
import type { Description } from '@tomokit/networks';
import { preferredBatchSize } from '@tomokit/ops3d';
import type { PredictTiledOptions } from '@tomokit/patch-sampler';
import { type Vec3, voxelCount } from '@tomokit/volume';
import type { Stage } from '../settings.js';
import type { Loader } from './loader.js';

const widthOf = ({ values }: Description, name: string): number => values[name].shape.at(-1)!;

/**
 * Blending and the last layer are both linear, so they can change places. With more classes than features, it is
 * less work and memory to blend the features. Each fold has a last layer of its own, so that needs a single fold.
 */
export function blendedValue(description: Description, { folds }: Stage): { name: string; channels: number } {
  const isNarrower = widthOf(description, 'features') < widthOf(description, 'logits');
  const name = folds.length === 1 && isNarrower ? 'features' : 'logits';
  return { name, channels: widthOf(description, name) };
}

export function windowOf(description: Description, stage: Stage, tileStep: number): PredictTiledOptions {
  const tileVoxels = stage.patchVoxels.toReversed() as unknown as Vec3;
  const valuesATile = voxelCount({ size: tileVoxels }) * 2 * widthOf(description, 'features');
  return {
    tileVoxels,
    blend: 'gaussian',
    overlap: 1 - tileStep,
    mirrorAxes: stage.folds.length > 1 ? [] : stage.mirrorAxes.map((axis) => 2 - axis),
    batchSize: tileVoxels[2] === 1 ? preferredBatchSize(valuesATile) : 1,
  };
}

export interface Ensemble {
  /** The features or logits to blend for a batch of tiles, summed over the passes that it runs. */
  readonly predict: (tiles: tf.Tensor5D) => Promise<tf.Tensor>;
  /** From a block of blended values to the mean logits. */
  readonly toLogits: (blended: tf.Tensor4D) => tf.Tensor4D;
}

/** `onPass` is awaited after each pass of a network, with its number of tiles. */
export async function openEnsemble(
  stage: Stage,
  { networkOf }: Loader,
  onPass: (tiles: number) => Promise<void>,
): Promise<Ensemble> {
  const { folds } = stage;
  const first = await networkOf(stage, folds[0]);
  const { name } = blendedValue(first.description, stage);
  // With several folds, each runs all its flips while it is loaded. With one, the sliding window flips.
  const mirrors = (folds.length > 1 ? stage.mirrorAxes : []).reduce<number[][]>(
    (subsets, axis) => subsets.flatMap((subset) => [subset, [...subset, axis + 1]]),
    [[]],
  );
  const flip = (x: tf.Tensor, axes: number[]) => (axes.length > 0 ? tf.reverse(x, axes) : x);

  async function predict(tiles: tf.Tensor5D): Promise<tf.Tensor> {
    let sum: tf.Tensor | undefined;
    try {
      for (const fold of folds) {
        const network = await networkOf(stage, fold);
        for (const axes of mirrors) {
          const before = sum;
          sum = tf.tidy(() => {
            const output = flip(network.run({ image: flip(tiles, axes) }, [name])[0], axes);
            return before ? tf.add(before, output) : output;
          });
          before?.dispose();
          await onPass(tiles.shape[0]);
        }
      }
      return sum!;
    } catch (error) {
      sum?.dispose();
      throw error;
    }
  }

  function toLogits(blended: tf.Tensor4D): tf.Tensor4D {
    if (name === 'features') return tf.squeeze(first.run({ features: tf.expandDims(blended) })[0], [0]);
    return folds.length > 1 ? tf.mul(blended, 1 / (folds.length * mirrors.length)) : blended;
  }
  return { predict, toLogits };
}

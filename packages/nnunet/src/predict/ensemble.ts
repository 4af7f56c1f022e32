// The networks of a stage's folds, as one model for the sliding window.
import * as tf from '@tensorflow/tfjs-core';
import { type Description, Network } from '@tomokit/networks';
import { preferredBatchSize } from '@tomokit/ops3d';
import type { PredictTiledOptions } from '@tomokit/patch-sampler';
import { type Vec3, voxelCount } from '@tomokit/volume';
import { type NnunetModel, countWeights, describeStage, weightsOfFold } from '../model.js';
import type { Stage } from '../settings.js';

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

export function windowOf(description: Description, stage: Stage, tileStep: number) {
  const tileVoxels = stage.patchVoxels.toReversed() as unknown as Vec3;
  const valuesATile = voxelCount({ size: tileVoxels }) * 2 * widthOf(description, 'features');
  return {
    tileVoxels,
    blend: 'gaussian',
    overlap: 1 - tileStep,
    mirrorAxes: stage.mirrorAxes.map((axis) => 2 - axis),
    batchSize: tileVoxels[2] === 1 ? preferredBatchSize(valuesATile) : 1,
  } satisfies PredictTiledOptions;
}

export interface Ensemble {
  /** What is blended, for a batch of tiles. `onPass` is awaited after each fold. */
  predict(tiles: tf.Tensor5D, onPass: (tiles: number) => Promise<void>): Promise<tf.Tensor>;
  /** From a block of blended values to the mean of the folds' logits. */
  readonly toLogits: (blended: tf.Tensor4D) => tf.Tensor4D;
}

function join(networks: readonly Network[], stage: Stage): Ensemble {
  const { name } = blendedValue(networks[0].description, stage);
  return {
    async predict(image, onPass) {
      let sum: tf.Tensor | undefined;
      try {
        for (const network of networks) {
          const before = sum;
          sum = tf.tidy(() => {
            const [output] = network.run({ image }, [name]);
            return before ? tf.add(before, output) : output;
          });
          before?.dispose();
          await onPass(image.shape[0]);
        }
        return sum!;
      } catch (error) {
        sum?.dispose();
        throw error;
      }
    },
    toLogits(blended) {
      if (name === 'logits') return networks.length > 1 ? tf.mul(blended, 1 / networks.length) : blended;
      return tf.squeeze(networks[0].run({ features: tf.expandDims(blended) }, ['logits'])[0], [0]);
    },
  };
}

/** Larger models keep only the stage in use on the backend. */
const mostResidentValues = 2 ** 25;

/** Loads each stage's networks when it is first asked for. */
export function createLoader(model: NnunetModel): {
  load: (stage: Stage) => Promise<Ensemble>;
  dispose(): void;
} {
  const loaded = new Map<string, Network[]>();
  const keepsAll = countWeights(model).values <= mostResidentValues;
  function dispose(): void {
    for (const network of [...loaded.values()].flat()) network.dispose();
    loaded.clear();
  }
  async function load(stage: Stage): Promise<Ensemble> {
    if (!keepsAll && !loaded.has(stage.name)) dispose();
    const networks = loaded.get(stage.name) ?? [];
    loaded.set(stage.name, networks);
    const description = describeStage(model, stage);
    for (const fold of stage.folds.slice(networks.length))
      networks.push(new Network(description, await weightsOfFold(model, stage, fold)));
    return join(networks, stage);
  }
  return { load, dispose };
}

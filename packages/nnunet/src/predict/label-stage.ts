// From the network's input to labels on the view's grid. No array holds every class of the whole scan.
import * as tf from '@tensorflow/tfjs-core';
import { takeValues } from '@tomokit/ops3d/internal';
import {
  type PredictTiledOptions,
  type TileSource,
  interpolateSlabs,
  predictLabels,
  predictSlabs,
} from '@tomokit/patch-sampler';
import { resizePositions } from '@tomokit/transforms';
import { ordersFor } from '@tomokit/transforms/internal';
import { type LabelMap, type Volume, labelMapOn, volumeOn, voxelCount } from '@tomokit/volume';
import type { Stage } from '../settings.js';
import type { Ensemble } from './ensemble.js';
import { type View, networkVoxels } from './view.js';

export interface Labelled {
  readonly labels: LabelMap<Uint8Array | Uint16Array>;
  /** By the keys that `keysOf` gives. */
  readonly probabilities: Map<number, Volume<Float32Array>>;
}

interface Job extends Ensemble {
  readonly view: View;
  readonly stage: Stage;
  readonly window: PredictTiledOptions;
  /** The keys of the probabilities that are wanted. */
  readonly wanted: readonly number[];
}

/** A key for each output's probability: its label, or 1, 2, 3… for regions, which may share a label. */
export const keysOf = ({ outputs, paints }: Stage): number[] =>
  paints ? outputs.map((_, i) => i + 1) : outputs;

/** Scores whose argmax is the last region (counted from 1) with a probability over ½, or else 0. */
function regionScores(logits: tf.Tensor4D): tf.Tensor4D {
  const [nz, ny, nx, regions] = logits.shape;
  const ranks = tf.mul<tf.Tensor4D>(tf.step(logits), tf.range(1, regions + 1));
  return tf.concat([tf.zeros<tf.Rank.R4>([nz, ny, nx, 1]), ranks], 3);
}

/** Writes the softmax, or for regions the sigmoid, of some outputs, each into its array from `first` on. */
function writeProbabilities(
  logits: Float32Array,
  { outputs: { length: classes }, paints }: Stage,
  into: readonly { output: number; data: Float32Array }[],
  first: number,
): void {
  for (let at = 0, voxel = first; at < logits.length; at += classes, voxel++) {
    let [top, sum] = [-Infinity, 0];
    if (!paints) {
      for (let i = at; i < at + classes; i++) if (logits[i] > top) top = logits[i];
      for (let i = at; i < at + classes; i++) sum += logits[i] === top ? 1 : Math.exp(logits[i] - top);
    }
    for (let i = 0; i < into.length; i++) {
      const logit = logits[at + into[i].output];
      into[i].data[voxel] = paints ? 1 / (1 + Math.exp(-logit)) : Math.exp(logit - top) / sum;
    }
  }
}

async function decideOnView(input: TileSource, job: Job, scoresOf: (logits: tf.Tensor4D) => tf.Tensor4D) {
  const { view, stage, predict, window, wanted } = job;
  const [grid] = view.channels;
  const orders = ordersFor(stage.resampling.logits, networkVoxels(view, stage).spacingMm, view.spacingMm);
  const positions = input.size.map((length, axis) =>
    resizePositions(length, grid.size[axis], { order: orders[axis] }),
  );
  const winners = new (stage.outputs.length < 256 ? Uint8Array : Uint16Array)(voxelCount(grid));
  const probabilities = wanted.map((key) => ({
    output: keysOf(stage).indexOf(key),
    data: new Float32Array(winners.length),
  }));
  const slabs = interpolateSlabs(predictSlabs(input, predict, window), input.size, positions, {
    finish: job.toLogits,
  });
  for await (const { firstSlice, values: logits } of slabs) {
    const first = firstSlice * grid.size[0] * grid.size[1];
    winners.set(await takeValues(tf.tidy(() => tf.cast(tf.argMax(scoresOf(logits), 3), 'float32'))), first);
    if (wanted.length > 0) writeProbabilities(await logits.data<'float32'>(), stage, probabilities, first);
  }
  return { winners, probabilities: probabilities.map(({ data }) => data) };
}

export async function labelStage(input: TileSource, job: Job): Promise<Labelled> {
  const { view, stage, predict, window, wanted } = job;
  const [grid] = view.channels;
  const scoresOf = (logits: tf.Tensor4D) => (stage.paints ? regionScores(logits) : logits);
  const finish = (blended: tf.Tensor4D) => scoresOf(job.toLogits(blended));
  // With nothing to resample, a block is labelled as soon as its last tile is in, and only the overlaps are held.
  const { winners, probabilities } =
    wanted.length === 0 && input.size.join() === grid.size.join()
      ? {
          winners: (await predictLabels(input, predict, { ...window, finish })).data,
          probabilities: [],
        }
      : await decideOnView(input, job, scoresOf);
  const labelOf = Uint16Array.from(stage.paints ? [0, ...stage.outputs] : stage.outputs);
  const data = labelOf.some((label) => label > 255) ? new Uint16Array(winners) : winners;
  if (labelOf.some((label, winner) => label !== winner))
    for (let i = 0; i < data.length; i++) data[i] = labelOf[data[i]];
  return {
    labels: labelMapOn(grid, data),
    probabilities: new Map(probabilities.map((data, i) => [wanted[i], volumeOn(grid, data)])),
  };
}

// The U-Net from TensorFlow.js's own 3D operations, as a lab would write it.
import * as tf from '@tensorflow/tfjs-core';
import { createVariables } from '@tomokit/ops3d';
import { registerGradients } from '@tomokit/training';
import type { TileJob } from './networks.js';
import { type Task, readTensors, take } from './task.js';

type Weights = Record<string, tf.Variable>;
type Unit = (input: tf.Tensor5D, part: (key: string) => tf.Variable) => tf.Tensor5D;

const epsilon = 1e-3;
const version = `tfjs ${tf.version_core}`;
const asRows = (x: tf.Tensor): tf.Tensor => tf.reshape(x, [-1, x.shape.at(-1)!]);

/** tfjs's `conv3dTranspose` has no gradient, and on wasm gives wrong values at a stride of 2. */
function enlarge(coarse: tf.Tensor5D, filter: tf.Tensor, bias: tf.Tensor): tf.Tensor5D {
  const [batch, z, y, x] = coarse.shape;
  const rows = tf.add(
    tf.reshape(tf.matMul(asRows(coarse), tf.transpose(asRows(filter))), [-1, bias.size]),
    bias,
  );
  const blocks = tf.reshape(rows, [batch * z, y, x, 2, 2, -1]);
  return tf.reshape(tf.transpose(blocks, [0, 3, 1, 4, 2, 5]), [batch, 2 * z, 2 * y, 2 * x, -1]);
}

function features(input: tf.Tensor5D, weights: Weights, unit: Unit, level = 0): tf.Tensor5D {
  const block = (name: string, x: tf.Tensor5D) =>
    ['a', 'b'].reduce((x, half) => unit(x, (key) => weights[`${name}.${half}.${key}`]), x);
  const skip = block(`down${level}`, input);
  if (!weights[`up${level}.filter`]) return skip;
  const coarse = features(tf.maxPool3d(skip, 2, 2, 'valid'), weights, unit, level + 1);
  const fine = enlarge(coarse, weights[`up${level}.filter`], weights[`up${level}.bias`]);
  return block(`up${level}`, tf.concat([fine, skip], 4));
}

const logitsOf = (x: tf.Tensor, weights: Weights): tf.Tensor =>
  tf.add(tf.matMul(asRows(x), weights['head.filter']), weights['head.bias']);

// tfjs's WebGPU backend cannot broadcast at rank 5, so both units work on rows.
const foldedUnit: Unit = (input, part) => {
  const gain = tf.mul(part('scale'), tf.rsqrt(tf.add(part('variance'), epsilon)));
  const filter = tf.reshape<tf.Rank.R5>(tf.mul(asRows(part('filter')), gain), part('filter').shape as never);
  const sums = tf.conv3d(input, filter, 1, 'same');
  const bias = tf.add(tf.mul(tf.sub(part('bias'), part('mean')), gain), part('offset'));
  return tf.reshape(tf.relu(tf.add(asRows(sums), bias)), sums.shape);
};

const learningUnit: Unit = (input, part) => {
  const sums = tf.conv3d(input, part('filter') as tf.Tensor5D, 1, 'same');
  const { mean, variance } = tf.moments(asRows(sums), 0);
  const gain = tf.mul(part('scale'), tf.rsqrt(tf.add(variance, epsilon)));
  return tf.reshape(tf.relu(tf.add(tf.mul(tf.sub(asRows(sums), mean), gain), part('offset'))), sums.shape);
};

const cube = (from: tf.Tensor, start: number, side: number) =>
  tf.slice(from, [0, start, start, start, 0], [-1, side, side, side, -1]) as tf.Tensor5D;

/** With `sampleSide`, on a corner of the tile. */
export async function stockTile(job: TileJob & { sampleSide?: number }): Promise<Task> {
  const weights = createVariables(await readTensors(job.weights));
  const { x } = createVariables(await readTensors(job.noise));
  const { sampleSide: side = x.shape[1]!, marginVoxels } = job;
  function logits(): tf.Tensor {
    const all = features(cube(x, 0, side), weights, foldedUnit);
    return logitsOf(job.sampleSide ? all : cube(all, marginVoxels, side - 2 * marginVoxels), weights);
  }
  return { run: () => take(tf.tidy(logits)), scale: (x.shape[1]! / side) ** 3, version };
}

async function useStockWebGpu(): Promise<void> {
  const { create, globals } = await import('webgpu');
  Object.assign(globalThis, globals);
  Object.defineProperty(globalThis, 'navigator', { value: { gpu: create([]) } });
  await import('@tensorflow/tfjs-backend-webgpu');
  if (!(await tf.setBackend('webgpu'))) throw new Error("tfjs's WebGPU backend did not start");
}

export async function stockGpuTile(job: TileJob): Promise<Task> {
  await useStockWebGpu();
  return stockTile(job);
}

/** On half the batch, as the whole is past tfjs's dispatch limit. A first step compiles the shaders. */
export async function stockGpuStep(job: Omit<TileJob, 'marginVoxels'>): Promise<Task> {
  await useStockWebGpu();
  await registerGradients();
  const weights = createVariables(await readTensors(job.weights));
  const noise = createVariables(await readTensors(job.noise));
  const [x, y] = [noise.x, noise.y].map((batch) => tf.split(batch, 2)[0]);
  const target = tf.tidy(() => tf.cast(tf.greater(asRows(y), 0.8), 'float32'));
  const optimiser = tf.train.adam();
  const loss = (): tf.Scalar =>
    tf.losses.sigmoidCrossEntropy(
      target,
      logitsOf(features(x as tf.Tensor5D, weights, learningUnit), weights),
    );
  const step = () => take(optimiser.minimize(loss, true)!);
  await step();
  return { run: step, scale: 2, version };
}

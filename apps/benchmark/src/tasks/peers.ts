// The peers that run in Node.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { createVariables } from '@tomokit/ops3d';
import { type Job, pythonRunner } from '../contender.js';
import type { TileJob } from './networks.js';
import { type Task, readTensors, take } from './task.js';

interface OnnxRuntime {
  readonly env: { versions: { node: string } };
  readonly Tensor: new (data: Float32Array, shape: number[]) => object;
  readonly InferenceSession: {
    create(
      path: string,
      options: object,
    ): Promise<{ run(inputs: object): Promise<{ logits: { data: Float32Array } }> }>;
  };
}

export async function onnxTile(job: Job & TileJob): Promise<Task> {
  const exporting = JSON.stringify({ ...job, task: 'unet.export' });
  execFileSync(join(job.peers!, 'bin/python'), [pythonRunner, exporting], { input: 'time\n' });
  const onnx = createRequire(join(job.peers!, 'package.json'))('onnxruntime-node') as OnnxRuntime;
  const session = await onnx.InferenceSession.create(`${job.scratch}.onnx`, {
    intraOpNumThreads: job.threads,
  });
  const { x } = createVariables(await readTensors(job.noise));
  const channelsFirst = tf.transpose(x, [0, 4, 1, 2, 3]);
  const input = new onnx.Tensor(await channelsFirst.data<'float32'>(), channelsFirst.shape);
  return {
    run: async () => [(await session.run({ input })).logits.data],
    version: `onnxruntime-node ${onnx.env.versions.node}`,
  };
}

/** The wasm backend's own `conv3dTranspose` gives wrong values at a stride of 2. */
function enlarge(coarse: tf.Tensor5D, filter: tf.Tensor): tf.Tensor {
  const [, z, y, x, channels] = coarse.shape;
  const [rows, taps] = [coarse, filter].map((tensor) => tf.reshape(tensor, [-1, channels]));
  const blocks = tf.reshape(tf.matMul(rows, tf.transpose(taps)), [z, y, x, 2, 2, -1]);
  return tf.reshape(tf.transpose(blocks, [0, 3, 1, 4, 2, 5]), [1, 2 * z, 2 * y, 2 * x, -1]);
}

/** The U-Net from TensorFlow.js's own 3D operations. With `sampleSide`, on a corner of the tile. */
export async function stockTile(job: TileJob & { sampleSide?: number }): Promise<Task> {
  const weights = createVariables(await readTensors(job.weights));
  const { x } = createVariables(await readTensors(job.noise));
  const { sampleSide: side = x.shape[1]!, marginVoxels } = job;

  function unit(name: string, input: tf.Tensor5D): tf.Tensor5D {
    const part = (key: string) => weights[`${name}.${key}`];
    const gain = tf.mul(part('scale'), tf.rsqrt(tf.add(part('variance'), 1e-3)));
    const sums = tf.conv3d(input, tf.mul<tf.Tensor5D>(part('filter'), gain), 1, 'same');
    return tf.relu(tf.add(sums, tf.add(tf.mul(tf.sub(part('bias'), part('mean')), gain), part('offset'))));
  }
  const block = (name: string, input: tf.Tensor5D) => unit(`${name}.b`, unit(`${name}.a`, input));

  function descend(input: tf.Tensor5D, level: number): tf.Tensor5D {
    const skip = block(`down${level}`, input);
    if (level === job.network.levels - 1) return skip;
    const coarse = descend(tf.maxPool3d(skip, 2, 2, 'valid'), level + 1);
    const fine = enlarge(coarse, weights[`up${level}.filter`]);
    return block(`up${level}`, tf.concat([tf.add<tf.Tensor5D>(fine, weights[`up${level}.bias`]), skip], 4));
  }

  const cube = (from: tf.Tensor, start: number, size: number) =>
    tf.slice(from, [0, start, start, start, 0], [1, size, size, size, -1]) as tf.Tensor5D;
  function logits(): tf.Tensor {
    const features = descend(cube(x, 0, side), 0);
    const kept = job.sampleSide ? features : cube(features, marginVoxels, side - 2 * marginVoxels);
    return tf.add(
      tf.matMul(tf.reshape(kept, [-1, kept.shape[4]]), weights['head.filter']),
      weights['head.bias'],
    );
  }
  return {
    run: () => take(tf.tidy(logits)),
    scale: (x.shape[1]! / side) ** 3,
    version: `tfjs ${tf.version_core}`,
  };
}

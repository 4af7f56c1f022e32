import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { createVariables } from '@tomokit/ops3d';
import { type Job, pythonRunner } from '../job.js';
import type { TileJob } from './networks.js';
import { type Task, readTensors } from './task.js';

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

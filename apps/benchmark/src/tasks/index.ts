import { writeFile } from 'node:fs/promises';
import * as tf from '@tensorflow/tfjs-core';
import { encodeSafetensors } from '@tomokit/model-file';
import { startBackend } from '../backend.js';
import type { Job, Request, Result, Run } from '../job.js';
import { bareNode, cohortCommand, command, detect, earlierCommand, help, info, segment } from './commands.js';
import * as learning from './learning.js';
import * as networks from './networks.js';
import * as nnunet from './nnunet.js';
import * as onnx from './onnx.js';
import * as stages from './stages.js';
import * as stock from './stock.js';
import type { Task } from './task.js';
import * as training from './training.js';
import * as viewer from './viewer.js';

const commands = { bareNode, cohortCommand, command, detect, earlierCommand, help, info, segment };
const tasks = {
  ...networks,
  ...training,
  ...learning,
  ...commands,
  ...stages,
  ...nnunet,
  ...onnx,
  ...stock,
  ...viewer,
};

export type TaskName = keyof typeof tasks;
export type OpenTask = (request: Request) => Promise<Omit<Run, 'peakMiB'> & Partial<Run>>;

function encodeResult(result: Result): Uint8Array {
  const parts = result.map((part) => ({ shape: [part.length], data: new Float32Array(part) }));
  return encodeSafetensors(Object.fromEntries(parts.entries()));
}

/** Loads a job's inputs, and gives what answers its requests. */
export async function openTask(job: Job): Promise<OpenTask> {
  await startBackend(job.backend, job.threads);
  const task: Task = await tasks[job.task as TaskName](job as never);
  const { run, check = run, scale = 1, version = `Node ${process.versions.node}` } = task;
  return async (request) => {
    const [work, calls] = request === 'check' ? [check, 1] : [run, job.calls];
    let startMs = performance.now();
    let result: Result | void = undefined;
    for (let call = 0; call < calls; call++) result = await work(() => (startMs = performance.now()));
    // Work that is still in the backend's queue counts.
    if (job.backend === 'simd') await tf.time(() => {});
    const seconds = (scale * (performance.now() - startMs)) / 1000 / calls;
    if (request === 'check') await writeFile(job.scratch, encodeResult(result ?? []));
    return { seconds, version, extrapolated: scale !== 1, peakMiB: task.peakMiB?.() };
  };
}

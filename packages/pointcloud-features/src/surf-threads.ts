import type * as WorkerThreads from 'node:worker_threads';
import * as tf from '@tensorflow/tfjs-core';
import { type TaskOptions, reportProgress, valueRange } from '@tomokit/volume';
import { type CubeSource, streamCubeSums } from './cube-sums.js';
import { type SurfPattern, roundHalfUp, surfDescriber, surfSize } from './surf-pattern.js';

/** Points by rising z, as x, y, z in the table. */
export interface SurfJob {
  readonly source: CubeSource;
  readonly pattern: SurfPattern;
  readonly points: Float64Array;
}

const pointsPerReport = 2048;
/** Fewer are done before a worker has started. */
const fewestPointsPerThread = 8192;
/** Each thread has a table of its own. */
const mostEntriesInAll = 2 ** 27;

function describeInWorker(
  { workerData, parentPort }: typeof WorkerThreads,
  stream: typeof streamCubeSums,
  describer: typeof surfDescriber,
  round: typeof roundHalfUp,
): void {
  const { source, pattern, points, out } = workerData as SurfJob & { out: Float32Array<ArrayBuffer> };
  const describe = describer(stream(source), pattern, round);
  for (let i = 0; i < points.length; i += 3)
    describe(points[i], points[i + 1], points[i + 2], out, (i * out.length) / points.length);
  parentPort!.postMessage(out, [out.buffer]);
}

/** The job with a copy of only the slices that its points reach. */
function withOwnSlices({ source, pattern, points }: SurfJob): SurfJob {
  const { before, after } = source.axes[2];
  const first = roundHalfUp(points[2]) + pattern.reach[0] - pattern.half + 1;
  const end = roundHalfUp(points.at(-1)!) + pattern.reach[1] + 1;
  const [firstSlice, lastSlice] = valueRange([...before.subarray(first, end), ...after.subarray(first, end)]);
  const area = source.sliceSize[0] * source.sliceSize[1];
  const data = source.data.slice(firstSlice * area, (lastSlice + 1) * area);
  return { source: { ...source, data, firstSlice }, pattern, points: points.slice() };
}

function startWorker(job: SurfJob): WorkerThreads.Worker {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const workerData = { ...withOwnSlices(job), out: new Float32Array((job.points.length / 3) * surfSize) };
  const parts = [streamCubeSums, surfDescriber, roundHalfUp].map(String).join();
  return new Worker(`(${String(describeInWorker)})(require('node:worker_threads'), ${parts})`, {
    eval: true,
    execArgv: [],
    workerData,
    transferList: [workerData.source.data.buffer as ArrayBuffer, workerData.out.buffer],
  });
}

const resultOf = (worker: WorkerThreads.Worker): Promise<Float32Array> =>
  new Promise((resolve, reject) => worker.once('message', resolve).once('error', reject));

async function describeHere({ source, pattern, points }: SurfJob, task: TaskOptions): Promise<Float32Array> {
  const describe = surfDescriber(streamCubeSums(source), pattern, roundHalfUp);
  const total = points.length / 3;
  const out = new Float32Array(total * surfSize);
  for (let done = 0; done < total; done++) {
    if (done % pointsPerReport === 0) await reportProgress(task, { stage: 'describing points', done, total });
    describe(points[3 * done], points[3 * done + 1], points[3 * done + 2], out, done * surfSize);
  }
  return out;
}

/** Shares the points between as many threads as the active backend has. Gives their descriptors in parts. */
export async function describeOnThreads(job: SurfJob, task: TaskOptions): Promise<Float32Array[]> {
  const { source, points } = job;
  const count = points.length / 3;
  const { threads = 1 } = (tf.findBackend(tf.getBackend()) ?? {}) as { threads?: number };
  const entries = source.axes[0].share.length * source.axes[1].share.length * source.depth;
  const parts = Math.floor(Math.min(threads, count / fewestPointsPerThread, mostEntriesInAll / entries)) || 1;
  const [own, ...others] = Array.from({ length: parts }, (_, part) => {
    const [first, end] = [part, part + 1].map((bound) => 3 * Math.floor((bound * count) / parts));
    return { ...job, points: points.subarray(first, end) };
  });
  const workers = others.map(startWorker);
  try {
    return await Promise.all([describeHere(own, task), ...workers.map(resultOf)]);
  } finally {
    for (const worker of workers) void worker.terminate();
  }
}

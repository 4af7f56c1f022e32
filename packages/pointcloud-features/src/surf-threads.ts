import * as tf from '@tensorflow/tfjs-core';
import { type TaskOptions, reportProgress, valueRange } from '@tomokit/volume';
import { type Line, PAGE_BYTES, type Thread, hasThreads, startThread } from '@tomokit/wasm-emit';
import { type SurfJob, runSurfJob } from './surf-job.js';
import { placePattern, roundHalfUp, surfSize } from './surf-pattern.js';

type SharedPart = Omit<SurfJob, 'placements' | 'count' | 'descriptors'>;

/** Fewer are done before a worker has started. */
const fewestPointsPerThread = 12_000;
/** Each thread has a table of its own. */
const mostBytesInAll = 2 ** 29;

async function serve(line: Line<SurfJob>, run: typeof runSurfJob): Promise<void> {
  Array.from(run(await line.receive()));
  line.answer();
}

function jobFor(shared: SharedPart, points: Float64Array): SurfJob {
  const count = points.length / 3;
  const placements = placePattern(shared.pattern, points);
  return { ...shared, placements, count, descriptors: new Float32Array(count * surfSize) };
}

/** Transferring a buffer instead would make V8 check every typed array in the process for being detached. */
function sharedCopy<Values extends SurfJob['data']>(values: Values): Values {
  // Node's Buffer is a Uint8Array that must not be made with `new`.
  const Type = (values instanceof Uint8Array ? Uint8Array : values.constructor) as new (
    buffer: SharedArrayBuffer,
  ) => Values;
  const copy = new Type(new SharedArrayBuffer(values.byteLength));
  copy.set(values);
  return copy;
}

interface Share {
  readonly worker: Thread<SurfJob>;
  readonly descriptors: Float32Array;
}

/** The worker gets a copy of only the slices that its points reach. */
function startWorker(shared: SharedPart, points: Float64Array): Share {
  const { axes, pattern, sliceVoxels } = shared;
  const first = roundHalfUp(points[2]) + pattern.reach[0] - pattern.half + 1;
  const end = roundHalfUp(points.at(-1)!) + pattern.reach[1] + 1;
  const slices = [axes[2].before, axes[2].after].flatMap((list) => valueRange(list.subarray(first, end)));
  const firstSlice = Math.min(...slices);
  const data = sharedCopy(
    shared.data.subarray(firstSlice * sliceVoxels, (Math.max(...slices) + 1) * sliceVoxels),
  );
  const job = jobFor({ ...shared, data, firstSlice }, points);
  const descriptors = sharedCopy(job.descriptors);
  const worker = startThread(serve, [runSurfJob]);
  worker.post({ ...job, descriptors });
  return { worker, descriptors };
}

const resultOf = ({ worker, descriptors }: Share): Promise<Float32Array> =>
  worker.answered.then(() => descriptors);

async function runHere(job: SurfJob, report: (share: number) => Promise<void>): Promise<Float32Array> {
  for (const done of runSurfJob(job)) await report(done / job.count);
  return job.descriptors;
}

/** Shares points, by rising z, between as many threads as the active backend has. Gives each one's descriptors. */
export async function describeOnThreads(
  shared: SharedPart,
  points: Float64Array,
  task: TaskOptions,
): Promise<Float32Array[]> {
  const count = points.length / 3;
  const { threads = 1 } = (tf.findBackend(tf.getBackend()) ?? {}) as { threads?: number };
  const fitting = mostBytesInAll / (shared.at.pages * PAGE_BYTES);
  const parts = Math.floor(Math.min(hasThreads() ? threads : 1, count / fewestPointsPerThread, fitting)) || 1;
  const boundOf = (part: number): number => 3 * Math.floor((part * count) / parts);
  const [own, ...others] = Array.from({ length: parts }, (_, part) =>
    points.subarray(boundOf(part), boundOf(part + 1)),
  );
  // The threads keep about the same pace, so this one's share stands for all.
  const report = (share: number): Promise<void> =>
    reportProgress(task, { stage: 'describing points', done: Math.round(share * count), total: count });
  const shares = others.map((theirs) => startWorker(shared, theirs));
  try {
    const described = await Promise.all([runHere(jobFor(shared, own), report), ...shares.map(resultOf)]);
    await report(1);
    return described;
  } finally {
    for (const { worker } of shares) void worker.stop();
  }
}

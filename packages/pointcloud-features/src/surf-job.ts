import * as tf from '@tensorflow/tfjs-core';
import { type TaskOptions, TomokitError, type Volume, reportProgress } from '@tomokit/volume';
import { Heap, Pool, hasThreads, wasmTarget } from '@tomokit/wasm-emit';
import type { AxisSamples } from './axis-samples.js';
import { placePattern, roundHalfUp, surfSize } from './surf-pattern.js';
import {
  MOST_POINTS,
  TASK_POINTS,
  TASK_ROWS,
  type TableShape,
  addPlane,
  describePoints,
  layOut,
  resampleSlice,
} from './surf-programs.js';

/** Lends `use` the active backend's pool if it has one with room, and otherwise a new one. */
async function withPool(bytes: number, use: (pool: Pool, start: number) => Promise<void>): Promise<void> {
  const backend = (tf.findBackend(tf.getBackend()) ?? {}) as { pool?: Pool; threads?: number };
  const offered = backend.pool?.heap.allocate(bytes);
  if (offered !== undefined) {
    const { pool } = backend as { pool: Pool };
    return use(pool, offered).finally(() => pool.heap.free(offered, bytes));
  }
  const pool = new Pool(new Heap(), hasThreads() ? (backend.threads ?? 1) : 1, wasmTarget);
  await pool.ready();
  return use(pool, roomIn(pool, bytes)).finally(() => pool.stop());
}

function roomIn({ heap }: Pool, bytes: number): number {
  const start = heap.allocate(bytes);
  if (start === undefined)
    throw new TomokitError('too-large', 'the descriptors need more than 4 GiB of memory');
  return start;
}

type Job = TableShape & { data: Volume['data']; axes: readonly AxisSamples[]; points: Float64Array };
type Take = (first: number, descriptors: Float32Array) => void;

/**
 * Builds the table of cube sums plane by plane, and passes the descriptors to `take`. `points` are x, y, z in
 * table samples, sorted by z.
 */
export function streamDescriptors(job: Job, take: Take, options: TaskOptions): Promise<void> {
  return withPool(layOut(job, 0).bytes, (pool, start) => stream(job, take, options, pool, start));
}

async function stream(job: Job, take: Take, options: TaskOptions, pool: Pool, start: number): Promise<void> {
  const { data, axes, points, pattern, sliceSize } = job;
  const at = layOut(job, start);
  const programs = [resampleSlice, addPlane, describePoints].map((emit) =>
    pool.compile((scope) => emit(job, at, scope)),
  );
  const scratchBytes = pool.threads * Math.max(...programs.map(({ scratchBytes }) => scratchBytes));
  const scratch = roomIn(pool, scratchBytes);
  const [resample, add, describe] = programs.map((program) => (tasks: number, ...values: number[]) => {
    pool.launch(program, Math.ceil(tasks), scratch, values);
    pool.wait();
  });
  try {
    // Queued kernels may still be using this memory.
    pool.wait();
    const { buffer } = pool.heap.memory;
    const [floats, ints] = [new Float32Array(buffer), new Int32Array(buffer)];
    ints.fill(0, start / 4, (start + at.bytes) / 4);
    at.samples.forEach(({ before, after, share }, axis) => {
      ints.set(axes[axis].before, before / 4);
      ints.set(axes[axis].after, after / 4);
      floats.set(axes[axis].share, share / 4);
    });

    // Two resampled slices are cached, one even and one odd, since a plane lies between neighbours.
    const [held, sliceVoxels, bands] = [[-1, -1], sliceSize[0] * sliceSize[1], job.height / TASK_ROWS];
    const sliceAt = (z: number): number => {
      if (held[z % 2] !== z) {
        floats.set(data.subarray(z * sliceVoxels, (z + 1) * sliceVoxels), at.input / 4);
        resample(bands, at.slices[z % 2]);
        held[z % 2] = z;
      }
      return at.slices[z % 2];
    };

    const [stage, total] = ['describing points', points.length / 3];
    const heightOf = (n: number): number => roundHalfUp(points[3 * n + 2]);
    for (let done = 0, next = 0, added = 0, reported = -Infinity; done < total;) {
      if (done >= reported + 2 * MOST_POINTS)
        await reportProgress(options, { stage, done: (reported = done), total });
      const height = heightOf(done);
      for (
        let z = Math.max(next, height + pattern.reach[0] - pattern.half + 1);
        z <= height + pattern.reach[1];
        next = ++z
      ) {
        floats[at.share / 4] = axes[2].share[z];
        add(bands, sliceAt(axes[2].before[z]), sliceAt(axes[2].after[z]), z, Math.max(next - 1, 0), added++);
      }
      let count = 1;
      while (count < MOST_POINTS && heightOf(done + count) === height) count++;
      floats.set(placePattern(pattern, points.subarray(3 * done, 3 * (done + count))), at.placements / 4);
      describe(count / TASK_POINTS, count);
      take(done, new Float32Array(buffer, at.descriptors, count * surfSize));
      done += count;
    }
    await reportProgress(options, { stage, done: total, total });
  } finally {
    for (const program of programs) pool.forget(program);
    pool.heap.free(scratch, scratchBytes);
  }
}

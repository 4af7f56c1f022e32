import type { Volume } from '@tomokit/volume';
import type { AxisSamples } from './axis-samples.js';
import type { SurfPattern } from './surf-pattern.js';
import type { SurfPrograms } from './surf-programs.js';

export interface SurfJob extends SurfPrograms {
  /** Whole slices of the scan, from `firstSlice` on. */
  readonly data: Volume['data'];
  readonly firstSlice: number;
  readonly sliceVoxels: number;
  readonly axes: readonly AxisSamples[];
  readonly pattern: SurfPattern;
  /** Of `count` points, by rising z. */
  readonly placements: Float32Array;
  readonly count: number;
  readonly descriptors: Float32Array;
}

/**
 * Streams the table upwards and fills in the job's descriptors, pausing after every so many points. It reaches
 * worker threads as text, so it may refer to nothing outside itself.
 */
export function* runSurfJob(job: SurfJob): Generator<number> {
  const { at, axes, data, sliceVoxels, placements, descriptors, count, pattern } = job;
  const memory = new WebAssembly.Memory({ initial: at.pages, maximum: at.pages });
  const [floats, ints] = [new Float32Array(memory.buffer), new Int32Array(memory.buffer)];
  const load = (name: keyof SurfJob['modules']) =>
    new WebAssembly.Instance(job.modules[name], { env: { memory } }).exports.run as (
      ...args: number[]
    ) => void;
  const [resampleSlice, addPlane, describePoint] = [
    load('resampleSlice'),
    load('addPlane'),
    load('describePoint'),
  ];
  at.samples.forEach(({ before, after, share }, axis) => {
    ints.set(axes[axis].before, before / 4);
    ints.set(axes[axis].after, after / 4);
    floats.set(axes[axis].share, share / 4);
  });

  // Neighbouring slices differ in parity.
  const held = [-1, -1];
  const sliceAt = (z: number): number => {
    if (held[z % 2] !== z) {
      const first = (z - job.firstSlice) * sliceVoxels;
      floats.set(data.subarray(first, first + sliceVoxels), at.input / 4);
      resampleSlice(at.slices[z % 2]);
      held[z % 2] = z;
    }
    return at.slices[z % 2];
  };

  const [placed, described] = [placements.length / count, descriptors.length / count];
  const descriptor = floats.subarray(at.descriptor / 4, at.descriptor / 4 + described);
  for (let n = 0, next = 0, added = 0; n < count; n++) {
    if (n % 4096 === 0) yield n;
    const height = placements[n * placed + (2 * placed) / 3];
    const first = Math.max(next, height + pattern.reach[0] - pattern.half + 1);
    for (let z = first; z <= height + pattern.reach[1]; next = ++z) {
      floats[at.share / 4] = axes[2].share[z];
      addPlane(sliceAt(axes[2].before[z]), sliceAt(axes[2].after[z]), z, Math.max(next - 1, 0), added++);
    }
    floats.set(placements.subarray(n * placed, (n + 1) * placed), at.placement / 4);
    describePoint();
    descriptors.set(descriptor, n * described);
  }
}

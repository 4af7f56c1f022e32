// Whether a job is worth a GPU. The figures are rough, and chosen so that a close call stays on the CPU.
import type { KernelTarget } from '@tomokit/backend-simd';

/** Describes a job, so that `auto` can choose a backend. `@tomokit/models/work` makes one for a model. */
export interface Work {
  /** The multiply-adds of the whole job. */
  readonly multiplyAdds: number;
  /** The number of times that the network is run. */
  readonly passes: number;
  /** Runs the network on the active backend, on an input that is small and always the same. */
  trial(): Promise<readonly ArrayLike<number>[]>;
}

/** What a probe measured, in GFLOP/s. */
interface Speeds {
  readonly cpu: number;
  readonly gpu: number;
}

/** The time to start a GPU and compile a network's shaders, and the overhead of each pass on any card. */
const [START_SECONDS, PASS_SECONDS] = [5, 0.005];
/** The speed-up that a GPU needs to be chosen: on a known job, and when only the probe's speeds are known. */
const [LEAD, BLIND_LEAD] = [1.5, 3];
/** About half of what `measureSpeed` gives for one recent core. */
const coreGflops: Record<KernelTarget, number> = { avx512: 600, avx2: 400, wasm: 200 };
/** Relative to the largest value. Correct kernels differ by far less, and faulty ones by far more. */
const TOLERANCE = 2e-3;

export function gpuWins({ cpu, gpu }: Speeds, work?: Work): boolean {
  if (!work) return gpu > BLIND_LEAD * cpu;
  const gigaflop = (2 * work.multiplyAdds) / 1e9;
  return LEAD * (START_SECONDS + work.passes * PASS_SECONDS + gigaflop / gpu) < gigaflop / cpu;
}

/** Whether even the fastest GPU would lose. Nothing has to be started to know that. */
export const isTooSmall = (work: Work, threads: number, kernels: KernelTarget): boolean =>
  !gpuWins({ cpu: threads * coreGflops[kernels], gpu: Infinity }, work);

function isClose(expected: ArrayLike<number>, found: ArrayLike<number>): boolean {
  let [largest, gap] = [0, 0];
  for (let i = 0; i < expected.length; i++) {
    largest = Math.max(largest, Math.abs(expected[i]));
    gap = Math.max(gap, Math.abs(expected[i] - found[i]));
  }
  return expected.length === found.length && gap <= TOLERANCE * largest;
}

/** Whether two trials gave the same, to rounding. A NaN agrees with nothing. */
export const agree = (expected: readonly ArrayLike<number>[], found: readonly ArrayLike<number>[]): boolean =>
  expected.length === found.length && expected.every((values, i) => isClose(values, found[i]));

import type { Contender, Run } from './contender.js';
import type { Workload } from './workloads.js';

export interface Spread {
  readonly median: number;
  readonly least: number;
  readonly most: number;
}

export interface Outcome {
  readonly title: string;
  readonly contenders: { runtime: string; seconds: Spread; peakMiB: number }[];
  /** The peer's time over ours, run by run. */
  readonly ratio?: Spread;
  /** The largest gap between the two results, as a share of the peer's largest value. */
  readonly disagreement?: number;
}

/** Training is allowed more: Adam's first steps follow the sign of gradients that are only rounding noise. */
const TOLERANCE = { inference: 1e-4, training: 2e-3 };

function spreadOf(values: readonly number[]): Spread {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { median, least: sorted[0], most: sorted.at(-1)! };
}

function disagreementOf(ours: readonly number[], peers: readonly number[]): number {
  if (ours.length !== peers.length) return Infinity;
  const largest = (values: number[]): number =>
    values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(ours.map((value, i) => value - peers[i])) / largest([...peers]);
}

/** Runs tomokit and, if there is one, its peer in turns. It throws as soon as their results differ. */
export async function race(workload: Workload, contenders: readonly Contender[]): Promise<Outcome> {
  const rounds: Run[][] = [];
  let disagreement = 0;
  for (let round = 0; round < workload.warmUps + workload.runs; round++) {
    const runs: Run[] = [];
    for (const contender of contenders) runs.push(await contender.run());
    if (runs.length > 1)
      disagreement = Math.max(disagreement, disagreementOf(runs[0].result, runs[1].result));
    if (!(disagreement <= TOLERANCE[workload.kind])) {
      throw new Error(`${workload.title}: the results differ by ${disagreement} of the largest value`);
    }
    if (round >= workload.warmUps) rounds.push(runs);
  }
  return {
    title: workload.title,
    contenders: rounds.at(-1)!.map(({ runtime, peakMiB }, i) => ({
      runtime,
      seconds: spreadOf(rounds.map((runs) => runs[i].seconds)),
      peakMiB,
    })),
    ...(contenders.length > 1 && {
      ratio: spreadOf(rounds.map(([ours, peer]) => peer.seconds / ours.seconds)),
      disagreement,
    }),
  };
}

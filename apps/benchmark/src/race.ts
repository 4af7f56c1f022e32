import { disagreementOf } from './agreement.js';
import type { Contender } from './contender.js';
import type { Run } from './job.js';
import type { Side, Workload } from './workload.js';

export interface Entrant {
  readonly side: Side;
  readonly contender: Contender;
}

export interface Spread {
  readonly median: number;
  readonly least: number;
  readonly most: number;
}

export interface Timing extends Omit<Run, 'seconds'> {
  readonly name: string;
  readonly runs: number;
  readonly seconds: Spread;
  /** Its time over ours, round by round. */
  readonly ratio: Spread;
  readonly target?: number;
  /** Absent if it computes something else than we do. */
  readonly disagreement?: number;
}

export function spreadOf(values: readonly number[]): Spread {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { median, least: sorted[0], most: sorted.at(-1)! };
}

/** Checks the results, then times the entrants in turns. The first is ours. It throws if a result differs. */
export async function race(workload: Workload, entrants: readonly Entrant[]): Promise<Timing[]> {
  const { compare = 'values', tolerance = 1e-4, warmUps = 0, runs = 3 } = workload;
  const lanes = entrants.map((entrant) => ({
    ...entrant,
    timed: [] as Run[],
    disagreement: undefined as number | undefined,
  }));
  const [ours, ...rivals] = lanes;

  const checked = rivals.filter(({ side }) => side.tolerance !== null);
  const expected = checked.length > 0 ? (await ours.contender.check()).result : [];
  for (const lane of checked) {
    const { run, result } = await lane.contender.check();
    lane.disagreement = disagreementOf(expected, result, compare);
    const allowed = lane.side.tolerance ?? tolerance;
    if (!(lane.disagreement <= allowed)) {
      throw new Error(`the result of ${lane.side.name} differs by ${lane.disagreement}, over ${allowed}`);
    }
    if (lane.side.once) lane.timed.push(run);
  }

  for (let round = -warmUps; round < runs; round++)
    for (const { side, contender, timed } of lanes) {
      if (side.once && timed.length > 0) continue;
      const run = await contender.time();
      if (round >= 0 || side.once) timed.push(run);
    }

  return lanes.map(({ side, timed, disagreement }) => ({
    ...timed.at(-1)!,
    name: side.name,
    runs: timed.length,
    seconds: spreadOf(timed.map(({ seconds }) => seconds)),
    ratio: spreadOf(ours.timed.map(({ seconds }, round) => (timed[round] ?? timed[0]).seconds / seconds)),
    target: side.target === null ? undefined : (side.target ?? workload.target),
    disagreement,
  }));
}

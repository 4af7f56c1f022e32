// Which validation cases are scored, and when. No clock has a say, or a run's result would depend on the machine.

/** Of all the validation cases. A Method adds its own figures. */
export interface ValidationScores {
  /** The weights with the highest are the best. */
  readonly score: number;
  readonly [name: string]: number | null | Readonly<Record<string, number>>;
}

/** In multiply-adds, with whatever else takes time counted as so many. */
export interface ValidationWork {
  /** At least this for a step, with its gradients. */
  readonly step: number;
  /** At most this to predict and score the scan. */
  readonly scan: number;
  /** For the learner's `describe`, if that runs the network. */
  readonly describe?: number;
}

/** Of the run's work, for each step's. Building the network and saving it take the rest of a tenth. */
const share = 0.09;
const [mostRounds, wantedRounds, wantedCases] = [20, 4, 5];

/**
 * How many of the cases are scored, and after which of `steps`. Cases are dropped from the end of a long list to
 * leave room for a few rounds. However short the run, one case is scored after its last step.
 */
export function planValidation(
  works: readonly ValidationWork[],
  steps: number,
  fixedCount?: number,
): { count: number; rounds: number[] } {
  const budget = share * steps * works[0].step;
  let total = works[0].describe ?? 0;
  const totals = works.map(({ scan }) => (total += scan));
  const within = (work: number) => totals.filter((sum) => sum <= work).length;
  const count =
    fixedCount ?? Math.max(within(budget / wantedRounds), Math.min(wantedCases, within(budget)), 1);
  const length = Math.max(1, Math.min(mostRounds, steps, Math.floor(budget / totals[count - 1])));
  return { count, rounds: Array.from({ length }, (_, i) => Math.round(((i + 1) * steps) / length)) };
}

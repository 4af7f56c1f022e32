// Which validation cases are scored, and when. It uses estimated work and never elapsed time, so that a run's
// result does not depend on the machine.

/** The scores over all the validation cases. A Method adds its own metrics. */
export interface ValidationScores {
  /** The weights with the highest `score` are kept as the best. */
  readonly score: number;
  readonly [name: string]: number | null | Readonly<Record<string, number>>;
}

/** Estimated costs for scheduling validation, in multiply-adds. Other work is converted to that unit. */
export interface ValidationWork {
  /** A lower bound for one training step, with its gradients. */
  readonly step: number;
  /** An upper bound for predicting and scoring the scan. */
  readonly scan: number;
  /** For the learner's `describe`, if that runs the network. */
  readonly describe?: number;
}

/** Validation's budget, as a fraction of the training work. Building and saving models make it a tenth. */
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

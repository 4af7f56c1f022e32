import type { Outcome } from '../measure.js';
import type { Timing } from '../race.js';

interface Goal {
  readonly text: string;
  /** Undefined if it could not be measured. */
  readonly met?: boolean;
}

/** What is asked of us beside one rival. */
function goalsAgainst({ ours, limits = {} }: Outcome, rival?: Timing): Goal[] {
  if (!ours) return [];
  const { peakMiB, peakRatio, secondsOver } = limits;
  const memoryWithin = (mostMiB: number) => (ours.peakMiB > 0 ? ours.peakMiB <= mostMiB : undefined);
  const goals: Goal[] = [];
  if (rival?.target) goals.push({ text: `${rival.target}×`, met: rival.ratio.median >= rival.target });
  if (rival && secondsOver) {
    const met = ours.seconds.median - rival.seconds.median <= secondsOver;
    goals.push({ text: `${secondsOver} s over`, met });
  }
  if (rival && peakRatio)
    goals.push({ text: `${peakRatio} times the memory`, met: memoryWithin(peakRatio * rival.peakMiB) });
  if (peakMiB) goals.push({ text: `${peakMiB / 1024} GiB`, met: memoryWithin(peakMiB) });
  return goals;
}

export function formatGoals(outcome: Outcome, rival?: Timing): string {
  const verdictOf = (met?: boolean) => (met === undefined ? 'not measured' : met ? 'met' : '**missed**');
  return goalsAgainst(outcome, rival)
    .map(({ text, met }) => `${text}: ${outcome.caveat ? `not judged (${outcome.caveat})` : verdictOf(met)}`)
    .join('; ');
}

/** The rival whose target is the hardest to meet. */
export function hardestRival({ rivals }: Outcome): Timing | undefined {
  const margin = ({ ratio, target }: Timing) => ratio.median / target!;
  return rivals.filter(({ target }) => target).toSorted((a, b) => margin(a) - margin(b))[0];
}

import { type Finding, warning } from '@tomokit/volume';

const firstWarningSteps = 200;

/**
 * Gives a function to call with each step's Dice score. It warns when the score has been 0 for 200 steps, and
 * again at each doubling. Steps with no score, which had nothing to find, do not count.
 */
export function watchForStall(onFinding: (finding: Finding) => void): (dice: number | null) => void {
  let [stalled, due] = [0, firstWarningSteps];
  return (dice) => {
    if (dice === null || Number.isNaN(dice)) return;
    if (dice > 0) [stalled, due] = [0, firstWarningSteps];
    else if (++stalled === due) {
      due *= 2;
      const message = `Dice has been 0 for ${stalled} steps: the network calls all that is labelled background`;
      onFinding(warning('all-background', message));
    }
  };
}

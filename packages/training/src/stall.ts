import type { Finding } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';

/** What `watchForStall` gives. */
export interface StallWatch {
  /** Records a step's Dice. `null`, for a batch with no foreground, does not count. */
  add(dice: number | null): void;
  /** Call it after the last step. */
  end(): void;
}

const firstWarningSteps = 200;
const finalSteps = 20;

/** Warns when Dice has been 0 for 200 steps, again at each doubling, and if a run ends on 20 such steps. */
export function watchForStall(onFinding: (finding: Finding) => void): StallWatch {
  let [stalled, due] = [0, firstWarningSteps];
  function warn(): void {
    const message = `Dice has been 0 for ${stalled} steps: the network takes all that is labelled for background`;
    onFinding(warning('all-background', message));
    due *= 2;
  }
  return {
    add(dice) {
      if (dice === null || Number.isNaN(dice)) return;
      if (dice > 0) [stalled, due] = [0, firstWarningSteps];
      else if (++stalled === due) warn();
    },
    end() {
      if (stalled >= finalSteps) warn();
    },
  };
}

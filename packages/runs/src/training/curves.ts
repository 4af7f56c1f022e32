import { renderCurves } from '@tomokit/report/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { formatDuration } from '../listeners.js';
import type { LoggedStep } from './log.js';
import { describeScores } from './validation.js';

interface Curves {
  update(): Promise<void>;
  finish(ending?: string): Promise<void>;
}

/** The page of a run's curves, from its `records` as they grow. */
export function openCurves(path: string, records: readonly LoggedStep[]): Curves {
  let freeAtMs = 0;
  async function write(isRunning: boolean, ending?: string): Promise<void> {
    const [startMs, { step = 0, steps = step, seconds = 0 } = {}] = [performance.now(), records.at(-1)];
    const scored = records.findLast(({ validation }) => validation);
    const lines = [
      `Step ${step} of ${steps}, after ${formatDuration(1000 * seconds)}`,
      ...(scored ? [`Validation after step ${scored.step}: ${describeScores(scored.validation!)}`] : []),
      ...(ending ? [ending] : []),
    ];
    const log = { name: 'This run', records: records as readonly Pick<LoggedStep, keyof LoggedStep>[] };
    await writeFileAtomically(path, renderCurves(log, lines, isRunning));
    // A long log is slow to draw, so routine redraws may take at most 2% of the time.
    freeAtMs = startMs + 50 * (performance.now() - startMs);
  }
  return {
    update: async () =>
      performance.now() >= freeAtMs || records.at(-1)?.validation ? write(true) : undefined,
    finish: (ending) => write(false, ending),
  };
}

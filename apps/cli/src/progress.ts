import type { Listeners } from '@tomokit/runs/node';
import { formatDuration } from '@tomokit/runs/node/internal';
import type { Progress } from '@tomokit/volume';
import { chooseBackend } from './backend.js';
import { withInterrupts } from './interrupts.js';
import { printing } from './output.js';

const barWidth = 20;
const redrawMs = 100;
const firstLineMs = 3000;
const longestSilenceMs = 60_000;

/** Returns a function that estimates the milliseconds left in the current stage, from its pace so far. */
export function createEstimator(): (progress: Progress, nowMs: number) => number | undefined {
  let first: (Progress & { atMs: number }) | undefined;
  return (progress, nowMs) => {
    const { stage, done, total } = progress;
    // The first of many steps also compiles kernels, so it says little about the rest.
    const hasWarmedUp = done === 1 && total > 20;
    if (first?.stage !== stage || first.total !== total || done < first.done || hasWarmedUp)
      first = { ...progress, atMs: nowMs };
    return done > first.done && done < total
      ? ((nowMs - first.atMs) * (total - done)) / (done - first.done)
      : undefined;
  };
}

function drawBar({ done, total }: Progress): string {
  const filled = Math.round(barWidth * Math.min(1, done / total || 0));
  return `[${'#'.repeat(filled).padEnd(barWidth, '-')}]`;
}

/**
 * Runs `work` and shows its progress on standard error: a bar on a terminal, and otherwise plain lines that
 * grow rarer. It draws as reports arrive and leaves the keyboard alone, so Ctrl-C works during any computation.
 */
export async function withProgress<Result>(
  label: string,
  work: (progress: Required<Pick<Listeners, 'onProgress'>>) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  const estimate = createEstimator();
  const startMs = performance.now();
  let dueMs = stderr.isTTY ? 0 : startMs + firstLineMs;

  function onProgress(progress: Progress & { subject?: string }): void {
    const nowMs = performance.now();
    const leftMs = estimate(progress, nowMs);
    if (nowMs < dueMs) return;
    const left = leftMs === undefined ? '' : `, about ${formatDuration(leftMs)} left`;
    const text = `${progress.subject ?? label}: ${progress.stage} ${progress.done}/${progress.total}${left}`;
    if (stderr.isTTY)
      stderr.write(`\r${`${drawBar(progress)} ${text}`.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
    else stderr.write(`${text}\n`);
    dueMs = nowMs + (stderr.isTTY ? redrawMs : Math.min(nowMs - startMs, longestSilenceMs));
  }

  try {
    return await work({ onProgress });
  } finally {
    if (stderr.isTTY) stderr.write('\r\x1b[K');
  }
}

type Listening = <Result>(label: string, work: (listeners: Listeners) => Promise<Result>) => Promise<Result>;

/** Runs a function of `@tomokit/runs`, and prints its progress, findings and status lines. */
export const withListeners: Listening = (label, work) =>
  withProgress(label, (progress) => work({ ...printing, onWork: chooseBackend, ...progress }));

/** As `withListeners`, but Ctrl-C and SIGTERM stop the work cleanly, so that the same command resumes it. */
export const withResuming: Listening = (label, work) =>
  withInterrupts((signal) => withListeners(label, (listeners) => work({ ...listeners, signal })));

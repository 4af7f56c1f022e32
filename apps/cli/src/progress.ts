import type { Progress, TaskOptions } from '@tomokit/volume';

const barWidth = 20;
const redrawMs = 100;
const firstLineMs = 3000;
const longestSilenceMs = 60_000;

export function formatDuration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/** Gives the time left in each report's stage, from its pace so far. */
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
  work: (task: Required<Pick<TaskOptions, 'onProgress'>>) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  const estimate = createEstimator();
  const startMs = performance.now();
  let dueMs = stderr.isTTY ? 0 : startMs + firstLineMs;

  function onProgress(progress: Progress): void {
    const nowMs = performance.now();
    const leftMs = estimate(progress, nowMs);
    if (nowMs < dueMs) return;
    const left = leftMs === undefined ? '' : `, about ${formatDuration(leftMs)} left`;
    const text = `${label}: ${progress.stage} ${progress.done}/${progress.total}${left}`;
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

import { TomokitError } from '@tomokit/volume';

const stopSignals = ['SIGTERM', 'SIGINT'] as const;

/**
 * Runs `work` with an AbortSignal that SIGTERM, Ctrl-C and `outer` abort. A second SIGTERM or Ctrl-C is
 * ignored, since npx and Slurm can deliver one signal twice.
 */
export async function withInterrupts<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
  outer?: AbortSignal,
): Promise<Result> {
  const controller = new AbortController();
  const stop = (name: string) =>
    controller.abort(new TomokitError('interrupted', `stopped by ${name}: the same command resumes`));
  for (const name of stopSignals) process.on(name, stop);
  try {
    return await work(outer ? AbortSignal.any([outer, controller.signal]) : controller.signal);
  } finally {
    for (const name of stopSignals) process.off(name, stop);
  }
}

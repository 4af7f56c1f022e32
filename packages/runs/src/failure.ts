import { debuglog } from 'node:util';
import type { Evaluation } from '@tomokit/experiments';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { countOf } from './listeners.js';

/** The message of an error that the input or the machine caused. Any other error is a fault of tomokit. */
export function explain(error: unknown): string | undefined {
  const isSystemError = error instanceof Error && 'syscall' in error;
  return isTomokitError(error) || isSystemError ? error.message : undefined;
}

/** One message for any error, which happened while `file` was worked on. */
export function describeFailure(error: unknown, file?: string): string {
  debuglog('tomokit')('%o', error);
  const cause =
    error instanceof RangeError && /allocat/i.test(error.message)
      ? 'there is not enough memory: ask for more, or crop the scan'
      : `${String(error)} (a fault of tomokit; NODE_DEBUG=tomokit shows where)`;
  return explain(error) ?? (file === undefined ? cause : `${file}: ${cause}`);
}

/** Throws if any case failed. */
export function assertAllDone(outcomes: readonly { case: string; error?: string }[]): void {
  const failed = outcomes.filter(({ error }) => error !== undefined);
  if (failed.length === 0) return;
  const names = failed.map((outcome) => outcome.case).join(', ');
  const listing = `${failed.length} of ${countOf(outcomes.length, 'scan')} failed: ${names}`;
  throw new TomokitError('bad-input', outcomes.length === 1 ? failed[0].error! : listing);
}

/** Throws if any of a study's jobs failed. `failures` holds the reason of each. */
export function assertNoFailures(failures: ReadonlyMap<string, string>): void {
  if (failures.size === 0) return;
  const lines = [...failures].map(([job, reason]) => `${job}: ${reason}`);
  const heading = `${countOf(failures.size, 'task')} did not finish; the same command takes up what is left:`;
  throw new TomokitError('bad-input', [heading, ...lines].join('\n  '));
}

/** Throws if a case has no prediction: the report is written, but a script must see it is incomplete. */
export function assertAllPredicted(...evaluations: Evaluation[]): void {
  const missing = evaluations.flatMap(({ cases }) =>
    cases.flatMap(({ name, status }) => (status === 'missing' ? name : [])),
  );
  if (missing.length === 0) return;
  throw new TomokitError(
    'bad-input',
    `no prediction for ${countOf(new Set(missing).size, 'case')}, counted as missed`,
  );
}

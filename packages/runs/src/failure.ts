import { debuglog } from 'node:util';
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

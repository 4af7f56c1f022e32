import { join } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { countOf, printResult } from '../output.js';

export interface CaseOutcome {
  readonly case: string;
  readonly input?: string;
  readonly status: 'ok' | 'failed';
  /** An earlier run had finished it. */
  readonly skipped?: boolean;
  readonly summary?: string;
  readonly error?: string;
}

/** Throws if any case failed. */
export function assertAllDone(outcomes: readonly CaseOutcome[]): void {
  const failed = outcomes.filter(({ status }) => status === 'failed');
  if (failed.length === 0) return;
  const names = failed.map((outcome) => outcome.case).join(', ');
  const listing = `${failed.length} of ${countOf(outcomes.length, 'scan')} failed: ${names}`;
  throw new TomokitError('bad-input', outcomes.length === 1 ? failed[0].error! : listing);
}

export function reportCohort(cases: readonly CaseOutcome[], options: { out: string; json?: boolean }): void {
  const table = join(options.out, 'cohort.csv');
  const lines = cases.map(
    ({ case: name, summary = 'failed', skipped }) =>
      `${name}: ${summary}${skipped ? ' (skipped: finished earlier)' : ''}`,
  );
  printResult(options, { out: options.out, table, cases }, [...lines, `Wrote ${table}`]);
  assertAllDone(cases);
}

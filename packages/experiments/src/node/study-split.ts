import type { Case, ReferenceColumn } from '@tomokit/datasets';
import { type Finding, TomokitError } from '@tomokit/volume';
import { groupBy, warning } from '@tomokit/volume/internal';
import type { Path } from '@tomokit/volume-io/node';
import { toPath } from '@tomokit/volume/node/internal';
import { z } from 'zod';
import { type Assignment, type Part, type SplitCase, equalFolds, splitCases, tiedGroups } from '../folds.js';
import { groupKey } from '../groups.js';
import { readStored, writeStored } from './stored.js';
import type { SurveyedCase } from './survey-cases.js';

/** How a cohort is split. */
export interface SplitChoice {
  /** A number of folds, or `default` for 5 where there are enough patients. Without it, one held-out split. */
  readonly folds?: number | 'default';
  /** A manifest column, such as a site. Cases with the same value stay in the same fold. */
  readonly by?: string;
  readonly seed: number;
}

export const defaultFolds = 5;

/** The papers' split ratios. The organ table uses no validation cases, so those are trained on instead. */
const heldOutShares: Record<ReferenceColumn, [Part, number][]> = {
  annotation: [
    ['train', 7],
    ['validation', 2],
    ['test', 1],
  ],
  label: [
    ['train', 9],
    ['test', 1],
  ],
};

const splitSchema = z.object({
  cases: z.record(
    z.string(),
    z.union([z.int().min(1).max(100_000), z.enum(['train', 'validation', 'test'])], {
      error: 'give a fold from 1, or train, validation or test',
    }),
  ),
});

export async function readSplit(path: string): Promise<Assignment | undefined> {
  const stored = await readStored(path, splitSchema);
  return stored && new Map(Object.entries(stored.cases));
}

/** Writes a `split.json`. */
export const writeSplit = async (path: Path, split: Assignment): Promise<void> =>
  writeStored(toPath(path), { cases: Object.fromEntries(split) });

function groupOf(entry: Case, by: string): string {
  const column = by.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '_');
  const value = column === 'patient' ? (entry.patient ?? entry.name) : entry.columns?.[column];
  if (value) return value;
  throw new TomokitError(
    'bad-argument',
    `case ${entry.name} has nothing in a manifest column "${by}" to split by; a patient's scans stay together without one`,
  );
}

/** Gives each case the keys that keep cases in one fold: its patient, its `by` group and its scan's hash. */
export function tieCases(
  cases: readonly Case[],
  surveyed: readonly Pick<SurveyedCase, 'name' | 'scan' | 'size'>[],
  by?: string,
): SplitCase[] {
  return cases.map((entry, i) => {
    const { name, scan, size } = surveyed[i];
    const ties = Object.entries({ scan, patient: entry.patient, group: by && groupOf(entry, by) });
    return {
      name,
      size,
      ties: ties.flatMap(([kind, value]) => (value ? `${kind} ${groupKey(value.normalize())}` : [])),
    };
  });
}

export function duplicateFindings(surveyed: readonly SurveyedCase[]): Finding[] {
  return groupBy(surveyed, ({ scan }) => scan)
    .filter(({ length }) => length > 1)
    .map((copies) =>
      warning(
        'duplicate',
        `${copies.map(({ name }) => name).join(' and ')} are one scan, so they stay together`,
      ),
    );
}

export function drawSplit(
  cases: readonly SplitCase[],
  column: ReferenceColumn,
  { folds, seed }: SplitChoice,
): Assignment {
  if (folds === undefined) return splitCases(cases, new Map(heldOutShares[column]), { seed });
  const count = folds === 'default' ? Math.max(2, Math.min(defaultFolds, tiedGroups(cases).length)) : folds;
  return splitCases(cases, equalFolds(count), { seed });
}

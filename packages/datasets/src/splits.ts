import { type Finding, TomokitError } from '@tomokit/volume';
import { note } from '@tomokit/volume/internal';
import { type Case, type ReferenceColumn, type Split, checkCases, nameKey } from './dataset.js';
import { warnOf } from './findings.js';

const spellings: readonly [RegExp, Split][] = [
  [/^(tr|train(ing)?)$/i, 'train'],
  [/^(val(id(ation)?)?|dev)$/i, 'validation'],
  [/^(ts|test(ing)?|h[eo]ld[ _-]?out)$/i, 'test'],
];

export const splitNamed = (word = ''): Split | undefined =>
  spellings.find(([pattern]) => pattern.test(word))?.[1];

/** A spreadsheet may save 1 as 1.0. */
export const foldNamed = (word = ''): number | undefined =>
  /^(fold[ _]?)?\d{1,5}([.,]0+)?$/i.test(word) ? Number(/\d+/.exec(word)) : undefined;

export const isHeldOut = ({ split }: Case): boolean => split === 'validation' || split === 'test';

/** The cases that would leak: not held out themselves, but of a patient with a held-out case. */
export function leakingCases(cases: readonly Case[]): Case[] {
  const heldOut = new Set(
    cases.filter(isHeldOut).flatMap(({ patient }) => (patient ? nameKey(patient) : [])),
  );
  return cases.filter((entry) => !isHeldOut(entry) && heldOut.has(nameKey(entry.patient ?? '')));
}

/** The cases that may be trained on. */
export interface TrainingSelection {
  readonly cases: Case[];
  /** The names of the cases that would be trained on, but have no reference. */
  readonly unread: string[];
  /** What was left out, and why. */
  readonly findings: Finding[];
}

/**
 * The cases to train on: those marked `train` or, if none is, those without a split. A case is left out if it
 * has no reference, or if its patient has a validation or test case.
 */
export function selectTrainingCases(all: readonly Case[], column: ReferenceColumn): TrainingSelection {
  checkCases(all);
  if (column !== 'annotation' && column !== 'label')
    throw new TomokitError(
      'bad-argument',
      "name the column to train on: 'annotation' for aneurysms, or 'label' for organs",
    );
  const wanted = all.some(({ split }) => split === 'train') ? 'train' : undefined;
  const offered = all.filter(({ split }) => split === wanted);
  const leaking = new Set(leakingCases(all));
  const namesWhere = (test: (entry: Case) => boolean, cases: readonly Case[] = offered) =>
    cases.filter(test).map(({ name }) => name);
  const unread = namesWhere((entry) => !entry[column]);
  const heldOut = all.filter(isHeldOut).length;
  return {
    cases: offered.filter((entry) => entry[column] && !leaking.has(entry)),
    unread,
    findings: [
      ...(heldOut > 0
        ? [note('held-out', `validation and test cases are left out: ${heldOut} of ${all.length}`)]
        : []),
      ...warnOf(
        unread,
        'unread',
        `left out ${unread.length} case${unread.length === 1 ? '' : 's'} with no ${column}`,
      ),
      ...warnOf(
        namesWhere(({ split }) => !split && !!wanted, all),
        'no-split',
        'left out, as they are in no split',
      ),
      ...warnOf(
        namesWhere((entry) => leaking.has(entry)),
        'patient-in-two-splits',
        'left out, as their patient is held out',
      ),
    ],
  };
}

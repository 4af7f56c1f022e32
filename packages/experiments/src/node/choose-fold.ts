import type { Case } from '@tomokit/datasets';
import { type Finding, TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type Assignment, checkAssignment, foldsOf } from '../folds.js';
import type { StudyDesign } from './open-study.js';
import { selectStudyCases } from './study-cases.js';
import { drawSplit, tieCases } from './study-split.js';
import { nameCases, surveyCases } from './survey-cases.js';

/** One fold of a cross-validation. */
export interface FoldChoice extends Pick<
  StudyDesign,
  'column' | 'fallback' | 'folds' | 'seed' | 'splitFile' | 'signal' | 'onProgress'
> {
  /** The fold to hold out, from 1. A held-out split needs none. */
  readonly fold?: number;
}

/** Returns the split that cross-validation would use, and one fold's training cases. It writes nothing. */
export async function chooseFold(
  all: readonly Case[],
  choice: FoldChoice,
): Promise<{ split: Assignment; train: Case[]; findings: Finding[] }> {
  const { column, folds = 'default', seed, splitFile, signal, onProgress } = choice;
  const named = await nameCases(all, choice);
  const { cases, split: given, findings } = await selectStudyCases(named.cases, { ...choice, folds });
  const tied = tieCases(cases, await surveyCases(cases, { signal, onProgress, column }));
  const split = given ?? drawSplit(tied, column, { folds, seed });
  await aboutFile(splitFile ?? "the data set's split", () => checkAssignment(split, tied));
  const parts = foldsOf(split);
  const { fold = parts.length > 1 ? NaN : 1 } = choice;
  if (!parts[fold - 1]) {
    const fault =
      choice.fold === undefined
        ? 'the split has several folds, so name the one to hold out'
        : `there is no fold ${fold}`;
    throw new TomokitError('bad-argument', `${fault}: --fold counts from 1 to ${parts.length}`);
  }
  const names = new Set(parts[fold - 1].train);
  return { split, train: cases.filter(({ name }) => names.has(name)), findings };
}

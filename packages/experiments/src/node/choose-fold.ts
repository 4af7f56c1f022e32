import type { Case } from '@tomokit/datasets';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { type Assignment, checkAssignment, foldsOf } from '../folds.js';
import type { StudyDesign } from './open-study.js';
import { drawSplit, readSplit, tieCases } from './study-split.js';
import { nameCases, surveyCases } from './survey-cases.js';

/** One fold of a cross-validation. */
export interface FoldChoice extends Pick<
  StudyDesign,
  'column' | 'fallback' | 'folds' | 'seed' | 'splitFile' | 'signal' | 'onProgress'
> {
  /** From 1. */
  readonly fold: number;
}

/** The split that a cross-validation of these cases has, and the cases that one fold trains on. It writes nothing. */
export async function chooseFold(
  all: readonly Case[],
  choice: FoldChoice,
): Promise<{ split: Assignment; train: Case[] }> {
  const { column, fold, folds = 'default', seed, splitFile, signal, onProgress } = choice;
  const saved = splitFile === undefined ? undefined : await readSplit(splitFile);
  if (!saved && splitFile !== undefined) throw fileSystemError('read', splitFile, { code: 'ENOENT' });
  const cases = (await nameCases(all, choice)).cases;
  const tied = tieCases(cases, await surveyCases(cases, { signal, onProgress, column }));
  const split = saved ?? drawSplit(tied, column, { folds, seed });
  if (splitFile !== undefined) await aboutFile(splitFile, () => checkAssignment(split, tied));
  const parts = foldsOf(split);
  if (!parts[fold - 1])
    throw new TomokitError('bad-argument', `there is no fold ${fold} among ${parts.length}`);
  const names = new Set(parts[fold - 1].train);
  return { split, train: cases.filter(({ name }) => names.has(name)) };
}

// Which cases a study takes, and whether their split is already given.
import { isDeepStrictEqual } from 'node:util';
import { type Case, type ReferenceColumn, selectTrainingCases } from '@tomokit/datasets';
import { isHeldOut, parseOwnSplit } from '@tomokit/datasets/internal';
import { namedAsIn, roleOfCase } from '@tomokit/datasets/node/internal';
import { type Finding, TomokitError } from '@tomokit/volume';
import { aboutFile, warning } from '@tomokit/volume/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { type Assignment, type Part, foldsOf } from '../folds.js';
import { someNames } from '../pair-cases.js';
import { type SplitChoice, readSplit } from './study-split.js';

interface StudyCases {
  readonly cases: Case[];
  /** Absent if it is still to be drawn. */
  readonly split?: Assignment;
  readonly findings: Finding[];
}

type Choice = Pick<SplitChoice, 'folds' | 'by'> & { readonly column: ReferenceColumn };

const namesOf = (cases: readonly Case[]): string => someNames(cases.map(({ name }) => name));

function trainingCases(all: readonly Case[], column: ReferenceColumn): StudyCases {
  const { cases, findings } = selectTrainingCases(all, column);
  if (cases.length > 0) return { cases, findings };
  throw new TomokitError(
    'bad-input',
    `no case that may be trained on has anything in the column "${column}"`,
  );
}

/** The data set's own split, if it has validation or test cases with a reference. */
function heldOutSplit(all: readonly Case[], column: ReferenceColumn): StudyCases {
  const { cases, findings } = trainingCases(all, column);
  const [validation, test] = ['validation', 'test'].map((split) =>
    all.filter((entry) => entry.split === split && entry[column]),
  );
  if (validation.length + test.length === 0) return { cases, findings };
  const parts = {
    train: cases,
    validation: test.length > 0 && column === 'annotation' ? validation : [],
    test: test.length > 0 ? test : validation,
  };
  return {
    cases: Object.values(parts).flat(),
    split: new Map(
      Object.entries(parts).flatMap(([part, its]) => its.map(({ name }) => [name, part as Part])),
    ),
    findings: findings.filter(({ code }) => code !== 'held-out'),
  };
}

/** The data set's own folds, counted from 1, unless other folds are asked for or the study began with others. */
function foldedSplit(all: readonly Case[], { column, folds, by }: Choice, saved?: Assignment): StudyCases {
  const { cases, findings } = trainingCases(all, column);
  const folded = cases.filter(({ fold }) => fold !== undefined);
  const numbers = [...new Set(folded.map(({ fold }) => fold!))].sort((a, b) => a - b);
  if (numbers.length < 2) return { cases, split: saved, findings };
  const split = new Map(folded.map(({ name, fold }) => [name, numbers.indexOf(fold!) + 1]));
  const isAsked = by === undefined && (typeof folds !== 'number' || folds === numbers.length);
  if (!(saved ? isDeepStrictEqual(saved, split) : isAsked)) {
    const message = `the data set's ${numbers.length} folds are not used, as others were asked for`;
    return { cases, split: saved, findings: [...findings, warning('other-folds', message)] };
  }
  const message = `the cases keep the ${numbers.length} folds that they came with`;
  findings.push({ severity: 'note', code: 'own-folds', message });
  const left = cases.filter(({ name }) => !split.has(name));
  if (left.length > 0)
    findings.push(warning('no-split', `left out, as they are in no fold: ${namesOf(left)}`));
  return { cases: folded, split, findings };
}

/** Another tool's split stands in for the data set's own. */
function importedSplit(all: readonly Case[], text: string, column: ReferenceColumn): StudyCases {
  const own = parseOwnSplit(text);
  if (!all.some((entry) => roleOfCase(own, entry)))
    throw new TomokitError('bad-input', `it names none of the data set's cases, which are ${namesOf(all)}`);
  const marked = all.map((entry) => {
    const { split, fold } = roleOfCase(own, entry) ?? {};
    // A case that it does not name is in no part, and must not become a training case.
    return split || !isHeldOut(entry) ? { ...entry, split, fold } : entry;
  });
  const isFolded = marked.some((entry) => roleOfCase(own, entry)?.fold !== undefined);
  const { cases, split, findings } = isFolded
    ? foldedSplit(marked, { column })
    : heldOutSplit(marked, column);
  if (!split) throw new TomokitError('bad-input', 'it holds out no case that has a reference');
  const freed = all.filter((entry, i) => isHeldOut(entry) && !isHeldOut(marked[i]));
  if (freed.length > 0)
    findings.push(
      warning('other-split', `the split file trains on ${namesOf(freed)}, which the data set holds out`),
    );
  return { cases, split, findings };
}

/** Selects a study's cases. Folds cover those that `train` would use. `saved` is the split it began with. */
export async function selectStudyCases(
  all: readonly Case[],
  choice: Choice & { readonly splitFile?: string },
  saved?: Assignment,
): Promise<StudyCases> {
  const { column, folds, splitFile } = choice;
  if (splitFile !== undefined) {
    const text = await readText(splitFile);
    if (!/^\s*\{/.test(text)) return aboutFile(splitFile, () => importedSplit(all, text, column));
    const split = (await readSplit(splitFile))!;
    const select = foldsOf(split).length > 1 ? trainingCases : heldOutSplit;
    return { ...select(namedAsIn(split.keys(), all), column), split };
  }
  if (saved ? foldsOf(saved).length > 1 : folds !== undefined) return foldedSplit(all, choice, saved);
  const own = heldOutSplit(all, column);
  return { ...own, split: own.split ?? saved };
}

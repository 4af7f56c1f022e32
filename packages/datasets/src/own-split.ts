// The splits that data sets come with: TotalSegmentator's meta.csv and nnU-Net's splits_final.json.
import { parseTable } from '@tomokit/annotations';
import { parseJson } from '@tomokit/annotations/internal';
import { TomokitError } from '@tomokit/volume';
import { type Case, nameKey } from './dataset.js';
import { foldNamed, splitNamed } from './splits.js';

export type Role = Pick<Case, 'split' | 'fold'>;

/** Each case's role, by its `nameKey`. */
export type OwnSplit = ReadonlyMap<string, Role>;

const fault = (message: string) => new TomokitError('bad-input', message);

const nameColumns = ['case', 'image_id', 'case_id', 'id', 'participant_id'];

function splitOfTable(text: string): OwnSplit {
  const required = nameColumns.flatMap((name) => [
    [name, 'split'],
    [name, 'fold'],
  ]);
  const { columns, rows } = parseTable(text, { required });
  const column = nameColumns.find((name) => columns.includes(name))!;
  const roles = new Map<string, Role>();
  for (const { line, cells } of rows) {
    const [key, split, fold] = [nameKey(cells[column]), splitNamed(cells.split), foldNamed(cells.fold)];
    if (cells.split && !split) throw fault(`line ${line}: the split must be train, validation or test`);
    if (cells.fold && fold === undefined) throw fault(`line ${line}: the fold must be a whole number`);
    if (!split && fold === undefined) continue;
    const role = { split: split ?? 'train', fold };
    const earlier = roles.get(key) ?? role;
    if (earlier.split !== role.split || earlier.fold !== fold)
      throw fault(`line ${line}: an earlier line puts this case elsewhere; keep one of the two`);
    roles.set(key, role);
  }
  return roles;
}

function namesIn(list: unknown): Set<string> {
  if (Array.isArray(list) && list.every((name) => typeof name === 'string'))
    return new Set(list.map(nameKey));
  throw fault('each fold needs the names of its cases, as in [{"train": ["a", "b"], "val": ["c"]}]');
}

function splitOfFolds(list: readonly unknown[]): OwnSplit {
  const folds = list.map((fold) => {
    const { train, val } = { ...(fold as Record<string, unknown>) };
    return { train: namesIn(train), val: namesIn(val) };
  });
  const roles = new Map<string, Role>();
  for (const [i, { train, val }] of folds.entries())
    for (const name of val) {
      if (train.has(name)) throw fault(`fold ${i + 1} has ${name} in both train and val; keep it in one`);
      if (roles.has(name)) throw fault(`two folds have ${name} in val; hold each case out once`);
      roles.set(name, folds.length > 1 ? { split: 'train', fold: i + 1 } : { split: 'validation' });
    }
  if (folds.length === 1) for (const name of folds[0].train) roles.set(name, { split: 'train' });
  const odd = folds.findIndex(
    ({ train, val }) => train.size + val.size !== roles.size || [...train].some((name) => !roles.has(name)),
  );
  if (odd < 0) return roles;
  throw fault(
    `fold ${odd + 1} does not train on just the cases that the other folds hold out. To use one such fold, keep it alone in the file`,
  );
}

/** Reads nnU-Net's list of folds, or a table with a split or fold for each case. */
export function parseOwnSplit(text: string): OwnSplit {
  if (!/^\s*\[|"train"\s*:/.test(text)) return splitOfTable(text);
  return splitOfFolds([parseJson(text)].flat());
}

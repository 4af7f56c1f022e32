// Selects one case's rows from a table of points.
import { TomokitError } from '@tomokit/volume';
import type { Table, TableRow } from './parse-table.js';
import { lineError } from './split-lines.js';

/** Which case's rows to read, if the table has a column such as `case`, `subject` or `patient_id`. */
export interface CaseOptions {
  readonly caseName?: string;
  /** Other names, such as its patient or scan file, that a table of this case alone may use for it. */
  readonly otherNames?: readonly string[];
}

const ownerColumn =
  /^(case|subject|patient|participant|scan|image|file|series)_?(id|name|no|nr|number|uid)?$|^(pid|sub|mrn)$/;
const visitColumn = /^(session|ses|visit|time_?point|study|exam)_?(id|date)?$/;

/** Normalises a case name, so that `sub-007.nii.gz` matches `7`: spreadsheets drop leading zeros. */
function wordsOf(name: string): string {
  const bare = name
    .normalize()
    .toLowerCase()
    .replace(/^.*[/\\]/, '')
    .replace(/\.(nii(\.gz)?|nrrd|mh[ad])$|(?<=\d)[.,]0$/, '');
  const words = bare.match(/\p{L}+|\p{N}+/gu) ?? [];
  return ` ${words.flatMap((word) => (word === 'sub' ? [] : word.replace(/^0+(?=\d)/, ''))).join(' ')} `;
}

export const isAboutCase = (column: string): boolean => ownerColumn.test(column) || visitColumn.test(column);

function choose(
  rows: TableRow[],
  column: string,
  caseName: string | undefined,
  mayBePart: boolean,
): TableRow[] {
  const values = [...new Set(rows.map(({ cells }) => cells[column].toLowerCase()))];
  if (values.length < 2) return rows;
  const unowned = rows.find(({ cells }) => cells[column] === '');
  if (unowned) throw lineError(unowned.line, `${column} is empty; fill it in on every row`);
  const fault = (fix: string) =>
    new TomokitError('bad-input', `the ${column} column names several cases; ${fix}`);
  if (caseName === undefined) throw fault('pass caseName to choose one');
  const wanted = wordsOf(caseName);
  const tests = [
    (value: string) => value === caseName.toLowerCase(),
    (value: string) => wordsOf(value) === wanted,
    (value: string) => mayBePart && wanted.includes(wordsOf(value)),
  ];
  const [found, other] = tests.map((test) => values.filter(test)).find(({ length }) => length > 0) ?? [];
  if (found && !other) return rows.filter(({ cells }) => cells[column].toLowerCase() === found);
  throw fault(
    `none of them is ${caseName}. Write that name in a column case or, if the scan is healthy, give none as its annotation`,
  );
}

export function rowsOfCase({ columns, rows }: Table, { caseName, otherNames = [] }: CaseOptions): TableRow[] {
  // An id, uid or name column identifies cases if it holds this name. A number could match by chance.
  const isOwn = (column: string) =>
    /\p{L}/u.test(caseName ?? '') && rows.some(({ cells }) => cells[column] === caseName);
  const isOwner = (column: string) =>
    ownerColumn.test(column) || (/^(id|uid|name)$/.test(column) && isOwn(column));
  const owners = columns.filter((column) => isOwner(column) && rows.some(({ cells }) => cells[column]));
  const visits = columns.filter((column) => visitColumn.test(column));
  // Match part of the name only if there is a visit column, or the rows could be of another scan.
  const chosen = [...owners.filter(isOwn), ...owners, ...visits].reduce(
    (left, column) => choose(left, column, caseName, visits.length > 0),
    rows,
  );
  if (caseName === undefined || chosen.length === 0 || owners.length === 0) return chosen;
  const names = [caseName, ...otherNames].map(wordsOf);
  const isMeant = (column: string) => names.some((name) => name.includes(wordsOf(chosen[0].cells[column])));
  if (owners.includes('case') ? isMeant('case') : owners.some(isMeant)) return chosen;
  const column = owners.includes('case') ? 'case' : owners[0];
  throw lineError(
    chosen[0].line,
    `the ${column} column names another case than ${caseName}, so none of these rows is its own. If they are, write ${caseName} there; if the scan is healthy, give none as its annotation`,
  );
}

import { type Finding, TomokitError } from '@tomokit/volume';
import { type Space, inRas } from './coordinates.js';
import { fcsvAsTable, isFcsv } from './fcsv.js';
import { numbersIn } from './numbers.js';
import { type Table, type TableRow, parseTable } from './parse-table.js';
import type { MarkedPoint } from './point-pairs.js';
import { lineError } from './split-lines.js';

/** How a file of points is read. */
export interface PointOptions {
  /** Whose rows to take, if the table's `case`, `subject` or `patient` column names several. */
  readonly caseName?: string;
  /** Told of what had to be assumed. */
  readonly onFinding?: (finding: Finding) => void;
}

export interface PointTable {
  readonly columns: readonly string[];
  /** The rows that hold the case's placed points. */
  readonly rows: readonly TableRow[];
  /** One or two for each row. */
  readonly points: MarkedPoint[];
}

const axes = (...patterns: string[]): string[] =>
  patterns.flatMap((pattern) => [...'xyz'].map((axis) => pattern.replace('*', axis)));

/** The columns that hold positions, and the system if their names state one. */
const layouts: readonly { columns: string[]; space?: Space }[] = [
  { columns: axes('neck_*', 'dome_*') },
  { columns: axes('*') },
  { columns: axes('*_mm') },
  { columns: axes('centre_*') },
  { columns: axes('center_*') },
  { columns: [...'ras'], space: 'RAS' },
  { columns: [...'lps'], space: 'LPS' },
];
const noteColumns = ['label', 'name', 'desc', 'description', 'status', 'type', 'note', 'notes', 'comment'];
const flagColumns = ['treated', 'uncertain', 'ignore', 'ignored'];
const spaceColumns = ['space', 'coordinate_system', 'coordinatesystem'];

function spaceNamed(name: string): Space {
  if (/^(0|RAS)$/i.test(name)) return 'RAS';
  if (/^(1|LPS)$/i.test(name)) return 'LPS';
  const shown = JSON.stringify(name.slice(0, 24));
  throw new TomokitError('unsupported', `the coordinate system is ${shown}; save the points in RAS or LPS`);
}

/** Read in the wrong system, points land mirrored and look plausible. So any doubt is an error. */
function spaceOf(text: string, rows: readonly TableRow[], byColumns?: Space): Space | undefined {
  const inLines = [...text.matchAll(/Coordinate ?System *[=:] *(\w*)/gi)].map(([, name]) => name);
  const inCells = rows.flatMap(({ cells }) => spaceColumns.flatMap((column) => cells[column] || []));
  const [space, other] = new Set([...inLines, ...inCells, ...(byColumns ? [byColumns] : [])].map(spaceNamed));
  if (other) throw new TomokitError('bad-input', 'the file states both RAS and LPS; keep to one');
  if (space || !/(?<![a-z])LPS(?![a-z])/i.test(text)) return space;
  throw new TomokitError(
    'bad-input',
    'the file mentions LPS, but states no system; start it with the line "# CoordinateSystem = LPS" (or RAS)',
  );
}

function rowsOfCase({ columns, rows }: Table, { caseName, onFinding }: PointOptions): TableRow[] {
  const owners = ['case', 'subject', 'patient'].filter((column) => columns.includes(column));
  const wanted = caseName?.toLowerCase();
  const column = owners.find((name) => rows.some(({ cells }) => cells[name] !== rows[0].cells[name]));
  if (column === undefined) {
    const owner = rows[0]?.cells.case?.toLowerCase();
    if (owner && wanted && !wanted.includes(owner)) {
      onFinding?.({
        severity: 'warning',
        code: 'other-case',
        message: "the points' case column names another case",
      });
    }
    return rows;
  }
  const unowned = rows.find(({ cells }) => cells[column] === '');
  if (unowned) throw lineError(unowned.line, `${column} is empty; fill it in on every row`);
  const chosen = rows.filter(({ cells }) => cells[column].toLowerCase() === wanted);
  if (chosen.length > 0) return chosen;
  const fix = caseName === undefined ? 'pass caseName to choose one' : `none of them is ${caseName}`;
  throw new TomokitError('bad-input', `the ${column} column names several cases; ${fix}`);
}

function isSet({ line, cells }: TableRow, column: string): boolean {
  const cell = cells[column] ?? '';
  if (/^(1([.,]0+)?|y|yes|true|x|oui|vrai)$/i.test(cell)) return true;
  if (/^(0([.,]0+)?|n|no|false|non|faux|)$/i.test(cell)) return false;
  throw lineError(line, `${column} is ${JSON.stringify(cell.slice(0, 24))}; write yes or no`);
}

/** Slicer keeps a row for a point that was skipped or never placed. */
function isPlaced(row: TableRow): boolean {
  const { position_status: status, auto_created: created, defined } = row.cells;
  if (!status && !created) return !defined || isSet(row, 'defined');
  if (/^[0-3]([.,]0+)?$/.test(status) && /^[01]([.,]0+)?$/.test(created)) return status.startsWith('2');
  throw lineError(
    row.line,
    'there are more cells than columns; put quotes round any that holds the separator',
  );
}

function noteOf(row: TableRow): string {
  const flags = flagColumns.filter((column) => isSet(row, column));
  return [...noteColumns.flatMap((column) => row.cells[column] || []), ...flags].join('\n');
}

/** The points of a CSV table or a Slicer `.fcsv` file. */
export function parsePointTable(text: string, options: PointOptions): PointTable {
  const table = parseTable(fcsvAsTable(text), { required: layouts.map(({ columns }) => columns) });
  const layout = layouts.find(({ columns }) => columns.every((name) => table.columns.includes(name)))!;
  const space = spaceOf(text, table.rows, layout.space);
  if (!space && isFcsv(text) && !/^[ \t"]*# *Fiducial List/im.test(text)) {
    const message = 'the points file has no CoordinateSystem line, so it was read as RAS';
    options.onFinding?.({ severity: 'warning', code: 'no-coordinate-system', message });
  }
  const rows = rowsOfCase(table, options).filter(isPlaced);
  const points = numbersIn(rows, layout.columns).flatMap((numbers, i) =>
    (numbers.length === 6 ? [numbers, numbers.slice(3)] : [numbers]).map((position) => ({
      position: inRas(position, space ?? 'RAS'),
      note: noteOf(rows[i]),
      place: `line ${rows[i].line}`,
    })),
  );
  return { columns: table.columns, rows, points };
}

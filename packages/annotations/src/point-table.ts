import { type Finding, TomokitError } from '@tomokit/volume';
import { type CaseOptions, rowsOfCase } from './case-rows.js';
import { type Space, inRas } from './coordinates.js';
import { fcsvAsTable, isFcsv } from './fcsv.js';
import { numbersIn } from './numbers.js';
import { type TableRow, parseTable } from './parse-table.js';
import type { MarkedPoint } from './point-pairs.js';
import { lineError } from './split-lines.js';
import { hintsAtIgnore } from './status.js';

/** How a file of points is read. */
export interface PointOptions extends CaseOptions {
  /** Called with a warning for each assumption made, such as a missing coordinate system. */
  readonly onFinding?: (finding: Finding) => void;
}

export interface PointTable {
  /** The columns other than those of a point's position, coordinate system, note or status. */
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
const noteColumn = /^(label|name|desc|description|type|notes?|comments?|remarks?)$/;
const statusColumn = /^((aneurysm|lesion|treatment)_)?(status|state)$|^treatment$/;
/** A yes/no column such as `treated`. The group captures a negating prefix, as in `untreated`. */
const flagColumn =
  /^(?:(?:is|was|previously|already)_?)?(un|not?_|non_)?(?:treated|uncertain|ignored?|excluded?)(?:_(?:y_n|yes_no|0_1|flag))?$/;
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

function noteOf(row: TableRow, columns: readonly string[]): string {
  const isSettled = columns.some((column) => flagColumn.test(column));
  const notes = columns.map((column) => {
    const [cell, flag] = [row.cells[column], flagColumn.exec(column)];
    if (flag)
      return cell && isSet(row, column) !== Boolean(flag[1])
        ? (/treated|uncertain/.exec(column)?.[0] ?? 'ignore')
        : '';
    const isDoubtful = statusColumn.test(column) && (hintsAtIgnore(cell) || /^(yes|true)$/i.test(cell));
    if (isSettled || !isDoubtful) return cell;
    throw lineError(
      row.line,
      `${column} is ${JSON.stringify(cell.slice(0, 24))}; add a column ignore, with yes for an aneurysm that is treated or uncertain in this scan, and else no`,
    );
  });
  return notes.filter(Boolean).join('\n');
}

function assertMillimetres({ line, cells: { unit, units = unit } }: TableRow): void {
  if (!units || /^(mm|millimet(er|re)s?)$/i.test(units)) return;
  throw lineError(line, `the unit is ${JSON.stringify(units.slice(0, 24))}; give positions and sizes in mm`);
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
  rows.forEach(assertMillimetres);
  const said = table.columns.filter((name) =>
    [noteColumn, statusColumn, flagColumn].some((kind) => kind.test(name)),
  );
  const points = numbersIn(rows, layout.columns).flatMap((numbers, i) =>
    (numbers.length === 6 ? [numbers, numbers.slice(3)] : [numbers]).map((position) => ({
      position: inRas(position, space ?? 'RAS'),
      note: noteOf(rows[i], said),
      place: `line ${rows[i].line}`,
    })),
  );
  const known = [...layout.columns, ...said, ...spaceColumns];
  return { columns: table.columns.filter((name) => !known.includes(name)), rows, points };
}

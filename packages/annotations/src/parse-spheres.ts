import { TomokitError } from '@tomokit/volume';
import { isAboutCase } from './case-rows.js';
import { parseMarkups, spheresOfMarkup } from './markups.js';
import { numbersIn } from './numbers.js';
import { type Aneurysm, type MarkedPoint, endOf, markedBy, pairPoints } from './point-pairs.js';
import { type PointOptions, type PointTable, parsePointTable } from './point-table.js';
import { parseReading, readMark } from './reading.js';
import { lineError, plainText } from './split-lines.js';
import { isUnclear } from './status.js';

const isJson = (text: string): boolean => /^\s*(\{|\[\s*[{\]])/.test(text);

/** Slicer's own columns, and columns that only number the points. */
const pointColumn =
  /^(o[wxyz]|vis(ible)?|sel(ected)?|lock(ed)?|defined|associatednodeid|position_status|auto_created|unnamed_\d+|(point_?)?(id|index|no|nr|number)|point|row|n)$/;
const sizeColumn = /size|diam|radi|width|length|height|vol|taille|(^|_)([rd](max)?|[cm]m)(_|$)/;

/** Throws if a numeric column suggests that each row is a whole aneurysm, not a neck or dome point. */
function assertPairs({ columns, rows }: PointTable): void {
  const doubtful = columns.find((column) => {
    if (pointColumn.test(column) || isAboutCase(column)) return false;
    const cells = rows.map((row) => row.cells[column]);
    if (!cells.some((cell) => /^[<>~]? ?[-+]?[.,]?\d/.test(cell))) return false;
    return sizeColumn.test(column) || cells.some((cell, i) => i % 2 === 0 && cell !== cells[i + 1]);
  });
  if (!doubtful) return;
  throw new TomokitError(
    'bad-input',
    `the column ${doubtful} holds numbers whose meaning is not known. If each row is an aneurysm, give its size in mm under the heading diameter or radius; if two rows are a neck and a dome, remove the column`,
  );
}

function assertClear(points: readonly MarkedPoint[]): void {
  const unclear = points.find(({ note }) => isUnclear(note));
  if (!unclear) return;
  throw new TomokitError(
    'bad-input',
    `${unclear.place}: its note leaves open whether the aneurysm counts; write just treated, uncertain or untreated`,
  );
}

function spheresOfTable(table: PointTable): Aneurysm[] {
  const { columns, rows, points } = table;
  assertClear(points);
  if (points.length > rows.length) return pairPoints(points);
  if (columns.includes('score')) {
    throw new TomokitError('bad-input', 'these points have scores, so they are detections, not aneurysms');
  }
  const size = columns.find((name) => /^(max_)?(radius|diameter)(_mm)?$|^size_mm$/.test(name));
  if (points.every(endOf)) return pairPoints(points);
  if (!size) {
    assertPairs(table);
    return pairPoints(points);
  }
  return numbersIn(rows, [size]).map(([mm], i) => {
    if (mm <= 0) throw lineError(rows[i].line, `${size} is ${mm}, but must be above 0`);
    return markedBy(
      { centre: points[i].position, radiusMm: size.includes('radius') ? mm : mm / 2 },
      points[i].note,
    );
  });
}

/** Every placed point of a Slicer `.fcsv` or `.mrk.json` file, or of a CSV table, in RAS millimetres. */
export function parsePoints(text: string, options: PointOptions = {}): MarkedPoint[] {
  const plain = plainText(text);
  return isJson(plain)
    ? parseMarkups(plain).flatMap(({ points }) => points)
    : parsePointTable(plain, options).points;
}

/**
 * Reads aneurysms from a Slicer `.fcsv` or `.mrk.json` file or a CSV table, in RAS millimetres: one for each
 * line markup, each consecutive pair of points, or each row with a radius or diameter. The list may be empty.
 */
export function parseSpheres(text: string, options: PointOptions = {}): Aneurysm[] {
  const plain = plainText(text);
  if (!isJson(plain)) return spheresOfTable(parsePointTable(plain, options));
  // In a saved reading, the reader saw which markups count as aneurysms, so the others are not errors.
  if (readMark(plain) !== undefined) return parseReading(plain).aneurysms;
  const markups = parseMarkups(plain);
  assertClear(markups.flatMap(({ points }) => points));
  return markups.flatMap(spheresOfMarkup);
}

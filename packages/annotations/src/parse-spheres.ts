import { TomokitError } from '@tomokit/volume';
import { parseMarkups, spheresOfMarkup } from './markups.js';
import { numbersIn } from './numbers.js';
import { type Aneurysm, type MarkedPoint, endOf, markedBy, pairPoints } from './point-pairs.js';
import { type PointOptions, type PointTable, parsePointTable } from './point-table.js';
import { parseReading, readMark } from './reading.js';
import { lineError, plainText } from './split-lines.js';

const isJson = (text: string): boolean => /^\s*(\{|\[\s*[{\]])/.test(text);

function spheresOfTable({ columns, rows, points }: PointTable): Aneurysm[] {
  if (points.length > rows.length) return pairPoints(points);
  if (columns.includes('score')) {
    throw new TomokitError('bad-input', 'these points have scores, so they are detections, not aneurysms');
  }
  const size = columns.find((name) => /^(max_)?(radius|diameter)(_mm)?$|^size_mm$/.test(name));
  if (!size || points.every(endOf)) return pairPoints(points);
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
 * The aneurysms of such a file: one for each line, for each two points in turn, or for each row that has a
 * radius or a diameter. A file without points gives none.
 */
export function parseSpheres(text: string, options: PointOptions = {}): Aneurysm[] {
  const plain = plainText(text);
  if (!isJson(plain)) return spheresOfTable(parsePointTable(plain, options));
  // Whoever saved a reading saw which of its markups count.
  return readMark(plain) === undefined
    ? parseMarkups(plain).flatMap(spheresOfMarkup)
    : parseReading(plain).aneurysms;
}

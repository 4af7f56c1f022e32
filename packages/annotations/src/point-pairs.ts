import { type Sphere, TomokitError, type WorldPoint, distanceBetween, perAxis } from '@tomokit/volume';
import { formatTable } from './format-table.js';
import { numbersIn } from './numbers.js';
import { type Table, type TableRow, lineError, parseTable } from './parse-table.js';

/** The two points that mark an aneurysm. */
export interface PointPair {
  readonly neck: WorldPoint;
  readonly dome: WorldPoint;
}

/** A sphere that remembers the two points that span it. */
export interface MarkedSphere extends Sphere, PointPair {}

export interface SphereOptions {
  /** Whose rows to take, if the table's `case`, `subject` or `patient` column names several. */
  readonly caseName?: string;
}

const layouts = [
  ['neck_x', 'neck_y', 'neck_z', 'dome_x', 'dome_y', 'dome_z'],
  ['x', 'y', 'z'],
  ['x_mm', 'y_mm', 'z_mm'],
];

/** The sphere that has the two points as a diameter. */
export function sphereFromPoints(neck: WorldPoint, dome: WorldPoint): MarkedSphere {
  const centre = perAxis((axis) => (neck[axis] + dome[axis]) / 2);
  return { centre, radiusMm: distanceBetween(neck, dome) / 2, neck, dome };
}

/** Read as RAS, points in another system would land mirrored, and look plausible. */
function refuseOtherSystems(text: string): void {
  const fix = 'save the points as CSV with the columns x, y, z in RAS (from LPS, negate x and y)';
  if (/^\s*[{[]\s*["{]|^[\s"]*# *(Markups fiducial|Fiducial List|columns *=)/i.test(text)) {
    throw new TomokitError('unsupported', `JSON and Slicer markups files are not read; ${fix}`);
  }
  if (/(?<![a-z])LPS(?![a-z])|Coordinate ?System *[=:] *(1|2|IJK)/i.test(text)) {
    throw new TomokitError('unsupported', `the file mentions LPS or another system that is not RAS; ${fix}`);
  }
}

function rowsOfCase({ columns, rows }: Table, caseName: string | undefined): TableRow[] {
  const owners = ['case', 'subject', 'patient'].filter((column) => columns.includes(column));
  const column = owners.find((name) => rows.some(({ cells }) => cells[name] !== rows[0].cells[name]));
  if (column === undefined) return rows;
  const unowned = rows.find(({ cells }) => cells[column] === '');
  if (unowned) throw lineError(unowned.line, `${column} is empty; fill it in on every row`);
  const chosen = rows.filter(({ cells }) => cells[column].toLowerCase() === caseName?.toLowerCase());
  if (chosen.length > 0) return chosen;
  const fix = caseName === undefined ? 'pass caseName to choose one' : `none of them is ${caseName}`;
  throw new TomokitError('bad-input', `the ${column} column names several cases; ${fix}`);
}

/**
 * Reads aneurysms from CSV in RAS millimetres: one point a row in columns x, y, z, each neck followed by its
 * dome; or one aneurysm a row in columns neck_x to dome_z. A header without rows gives no spheres.
 */
export function parseSpheres(text: string, { caseName }: SphereOptions = {}): MarkedSphere[] {
  refuseOtherSystems(text);
  const table = parseTable(text, { required: layouts });
  const columns = layouts.find((layout) => layout.every((name) => table.columns.includes(name)))!;
  if (columns.length === 3 && table.columns.includes('score')) {
    throw new TomokitError(
      'bad-input',
      'these points have scores, so they are detections, not neck and dome pairs',
    );
  }
  const rows = rowsOfCase(table, caseName);
  const numbers = numbersIn(rows, columns).flat();
  if (numbers.length % 6 !== 0) {
    throw new TomokitError(
      'bad-input',
      `the number of points (${rows.length}) is odd; each aneurysm needs two, its neck and then its dome`,
    );
  }
  const pointAt = (first: number): WorldPoint => perAxis((axis) => numbers[first + axis]);
  return Array.from({ length: numbers.length / 6 }, (_, i) => {
    const sphere = sphereFromPoints(pointAt(6 * i), pointAt(6 * i + 3));
    if (sphere.radiusMm > 0) return sphere;
    throw lineError(
      rows[(6 * i) / columns.length].line,
      'the neck and the dome are the same point; move one',
    );
  });
}

/** The CSV that `parseSpheres` reads, with every digit kept. */
export function formatPointPairs(pairs: readonly PointPair[]): string {
  const rows = pairs.flatMap((pair, i) =>
    (['neck', 'dome'] as const).map((end) => {
      const [x, y, z] = pair[end];
      return { x, y, z, label: `${end}-${i + 1}` };
    }),
  );
  return formatTable(rows, ['x', 'y', 'z', 'label']);
}

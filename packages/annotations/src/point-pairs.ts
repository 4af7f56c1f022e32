import { type Sphere, TomokitError, type WorldPoint, distanceBetween, perAxis } from '@tomokit/volume';
import { formatTable } from './format-table.js';
import { saysIgnore } from './status.js';

/** The two points that mark an aneurysm. */
export interface PointPair {
  readonly neck: WorldPoint;
  readonly dome: WorldPoint;
}

/** A sphere that remembers the two points that span it. */
export interface MarkedSphere extends Sphere, PointPair {}

/** An aneurysm as a sphere in RAS millimetres, with a neck and a dome if it was marked by two points. */
export interface Aneurysm extends Sphere, Partial<PointPair> {
  /** Marked as treated or uncertain: missing it is no false negative, and finding it no false positive. */
  readonly ignored?: true;
}

/** A point of a file, in RAS millimetres. */
export interface MarkedPoint {
  readonly position: WorldPoint;
  /** All that the reader wrote about it: its label, description and status. */
  readonly note: string;
  /** Where it is in the file, as in "line 3". */
  readonly place: string;
}

/** The sphere that has the two points as a diameter. */
export function sphereFromPoints(neck: WorldPoint, dome: WorldPoint): MarkedSphere {
  const centre = perAxis((axis) => (neck[axis] + dome[axis]) / 2);
  return { centre, radiusMm: distanceBetween(neck, dome) / 2, neck, dome };
}

/** The sphere's own two points or, if it has none, those of its left-to-right diameter. */
export function pointsOfSphere({ centre: [x, y, z], radiusMm, neck, dome }: Aneurysm): PointPair {
  return { neck: neck ?? [x - radiusMm, y, z], dome: dome ?? [x + radiusMm, y, z] };
}

export function markedBy<Shape extends Sphere>(sphere: Shape, note: string): Shape & Aneurysm {
  return saysIgnore(note) ? { ...sphere, ignored: true } : sphere;
}

/** Which end a label such as `neck-1` or `A2_dome` names. A remark such as "wide neck" names none. */
export function endOf({ note }: MarkedPoint): string | undefined {
  return /(?:^|[-_\d])(neck|dome)(?:[-_ ]?\d|$)/im.exec(note)?.[1].toLowerCase();
}

/** One aneurysm for each two points in turn: the neck and then the dome, unless their labels say otherwise. */
export function pairPoints(points: readonly MarkedPoint[]): Aneurysm[] {
  const rule = 'each aneurysm needs two, its neck and then its dome';
  if (points.length % 2 !== 0) {
    throw new TomokitError('bad-input', `the number of points (${points.length}) is odd; ${rule}`);
  }
  const isNamed = new Set(points.map(endOf).filter(Boolean)).size === 2;
  return Array.from({ length: points.length / 2 }, (_, i) => {
    const [first, second] = points.slice(2 * i, 2 * i + 2);
    const fault = (message: string) => new TomokitError('bad-input', `${first.place}: ${message}`);
    if (isNamed && endOf(first) && endOf(first) === endOf(second)) {
      throw fault(`this point and the next are both a ${endOf(first)}; ${rule}`);
    }
    const [neck, dome] = isNamed && endOf(first) === 'dome' ? [second, first] : [first, second];
    const sphere = sphereFromPoints(neck.position, dome.position);
    if (sphere.radiusMm === 0) throw fault('the neck and the dome are the same point; move one');
    if (sphere.radiusMm + Math.hypot(...sphere.centre) === Infinity)
      throw fault('the points are out of range');
    return markedBy(sphere, `${first.note}\n${second.note}`);
  });
}

/** Writes neck and dome points as a CSV table that `parseSpheres` reads, without rounding. */
export function formatPointPairs(pairs: readonly (PointPair & Pick<Aneurysm, 'ignored'>)[]): string {
  const rows = pairs.flatMap((pair, i) =>
    (['neck', 'dome'] as const).map((end) => {
      const [x, y, z] = pair[end];
      return { x, y, z, label: `${end}-${i + 1}${pair.ignored ? ' ignore' : ''}` };
    }),
  );
  return formatTable(rows, ['x', 'y', 'z', 'label']);
}

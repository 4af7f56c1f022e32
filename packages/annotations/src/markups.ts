import { TomokitError, type WorldPoint } from '@tomokit/volume';
import { checkText } from '@tomokit/volume/internal';
import { inRas } from './coordinates.js';
import { type Aneurysm, type MarkedPoint, pairPoints } from './point-pairs.js';

export interface Markup {
  readonly type: string;
  readonly points: MarkedPoint[];
}

export type Fields = Record<string, unknown>;

/** A point of a Slicer file, with the object that holds it. */
export interface ControlPoint extends MarkedPoint {
  readonly fields: Fields;
}

export interface SlicerMarkup extends Markup {
  readonly points: ControlPoint[];
  readonly fields: Fields;
  /** From RAS millimetres to the markup's own system and unit. */
  readonly stored: (point: WorldPoint) => WorldPoint;
}

/** Slicer knows the format's version by this name. Nothing is fetched. */
export const markupsSchema =
  'https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.0.json#';

/** The description of a point that ends a measured length. */
export const measuredNote = 'measured by tomokit';

const millimetresPer = new Map([
  ['mm', 1],
  ['um', 1e-3],
]);

const fault = (message: string): TomokitError => new TomokitError('bad-input', message);
const shown = (value: unknown): string =>
  typeof value === 'string' ? JSON.stringify(value.slice(0, 24)) : 'not text';
const noteOf = (...texts: unknown[]): string => texts.filter((text) => typeof text === 'string').join('\n');

export function objectsIn(list: unknown, what: string): Fields[] {
  if (Array.isArray(list) && list.every((item) => item instanceof Object)) return list as Fields[];
  throw fault(`${what} must be a list of objects, as 3D Slicer saves it`);
}

export function positionOf(value: unknown, place: string): WorldPoint {
  if (Array.isArray(value) && value.length === 3 && value.every(Number.isFinite)) {
    return value as unknown as WorldPoint;
  }
  throw fault(`${place}: its position must be three numbers`);
}

/** The defaults are those of Slicer's schema. */
export function readMarkup(markup: Fields, index: number): SlicerMarkup {
  const { type, name, coordinateSystem = 'LPS', coordinateUnits = 'mm', controlPoints = [] } = markup;
  const where = `markup ${index + 1}`;
  const space = typeof coordinateSystem === 'string' && coordinateSystem.toUpperCase();
  if (space !== 'LPS' && space !== 'RAS') {
    throw fault(`${where}: its coordinateSystem is ${shown(coordinateSystem)}, but must be LPS or RAS`);
  }
  const unit: unknown = Array.isArray(coordinateUnits) ? coordinateUnits[0] : coordinateUnits;
  const scale = millimetresPer.get(unit as string);
  if (!scale) throw fault(`${where}: its coordinateUnits is ${shown(unit)}, but must be mm or um`);
  if (typeof type !== 'string') throw fault(`${where} has no type`);

  const points = objectsIn(controlPoints, `${where}: controlPoints`).flatMap((point, i) => {
    const { position, label, description, positionStatus = 'defined' } = point;
    const place = `${where}, point ${i + 1}`;
    const status = typeof positionStatus === 'string' ? positionStatus.trim().toLowerCase() : '';
    if (['undefined', 'preview', 'missing'].includes(status)) return [];
    // Skipping a point of unknown status could make a scan with an aneurysm count as healthy.
    if (status !== 'defined')
      throw fault(
        `${place}: its positionStatus is ${shown(positionStatus)}, but must be defined, undefined, preview or missing`,
      );
    return {
      position: inRas(positionOf(position, place), space, scale),
      note: noteOf(noteOf(name).slice(0, 200), label, description),
      place,
      fields: point,
    };
  });
  return { type, points, fields: markup, stored: (point) => inRas(point, space, 1 / scale) };
}

/** Assis et al. publish each aneurysm as an object with two points in RAS. */
function readPair({ P1, P2 }: Fields, index: number): Markup {
  const place = `aneurysm ${index + 1}`;
  return {
    type: 'Line',
    points: [P1, P2].map((end) => ({ position: positionOf(end, place), note: '', place })),
  };
}

export function parseJson(text: string): Fields {
  checkText(text);
  try {
    return (JSON.parse(text.replace(/^\uFEFF/, '')) ?? {}) as Fields;
  } catch (cause) {
    // The parser's own message quotes the text, which may name a patient.
    throw new TomokitError('bad-input', 'this JSON is damaged or cut short; save it again', { cause });
  }
}

/** The markups of a Slicer `.mrk.json` file, without the points that were never placed. */
export function parseMarkups(text: string): Markup[] {
  const root = parseJson(text);
  if (Array.isArray(root)) return objectsIn(root, 'the file').map(readPair);
  return objectsIn(root.markups, '"markups"').map(readMarkup);
}

export function spheresOfMarkup({ type, points }: Markup, index: number): Aneurysm[] {
  if (points.some(({ note }) => note.endsWith(measuredNote)))
    throw fault('these lines are measurements, several to a sac, and no annotation; mark each neck and dome');
  if (/^fiducial$/i.test(type) || (/^line$/i.test(type) && points.length <= 2)) return pairPoints(points);
  throw new TomokitError(
    'unsupported',
    `markup ${index + 1} is ${JSON.stringify(type.slice(0, 24))} with ${points.length} points; mark each aneurysm with a line, or with two points of a point list`,
  );
}

import { TomokitError, isTomokitError } from '@tomokit/volume';
import {
  type ControlPoint,
  type Fields,
  type SlicerMarkup,
  objectsIn,
  parseJson,
  readMarkup,
  spheresOfMarkup,
} from './markups.js';
import type { Aneurysm, MarkedSphere, PointPair } from './point-pairs.js';

/** A human reader's annotation of one scan. */
export interface Reading {
  readonly aneurysms: readonly (PointPair & Pick<Aneurysm, 'ignored'>)[];
  /** Whether the reading is finished. If so, no aneurysms means a healthy scan; if not, it is a draft. */
  readonly read: boolean;
}

/** A reading, with all else that its file holds. */
export interface ParsedReading extends Reading {
  readonly aneurysms: (MarkedSphere & Aneurysm)[];
  /** The markups that are not aneurysms, such as curves and lone points, as the file has them. */
  readonly others: object[];
}

/** An aneurysm, and where its file keeps it. */
export interface StoredAneurysm {
  readonly sphere: MarkedSphere & Aneurysm;
  readonly markup: SlicerMarkup;
  readonly neck: ControlPoint;
  readonly dome: ControlPoint;
}

export const readingVersion = 1;

/** The `read` flag, from a `tomokit` field that Slicer ignores. Undefined if the field is absent. */
function markOf({ tomokit }: Fields): boolean | undefined {
  if (tomokit === undefined) return undefined;
  const { version, read } = { ...(tomokit as Fields) };
  if (version === readingVersion && typeof read === 'boolean') return read;
  throw typeof version === 'number' && version > readingVersion
    ? new TomokitError('unsupported', 'this reading was saved by a newer tomokit: upgrade to open it')
    : new TomokitError('bad-input', 'its "tomokit" field, which says whether the scan was read, is damaged');
}

/** Whether a `.mrk.json` file is marked as read. Undefined if `formatReading` did not write it. */
export function readMark(text: string): boolean | undefined {
  return markOf(parseJson(text));
}

function aneurysmsOf(markup: SlicerMarkup, index: number): StoredAneurysm[] | undefined {
  try {
    const at = new Map(markup.points.map((point) => [point.position, point]));
    return (spheresOfMarkup(markup, index) as MarkedSphere[]).map((sphere) => ({
      sphere,
      markup,
      neck: at.get(sphere.neck)!,
      dome: at.get(sphere.dome)!,
    }));
  } catch (error) {
    if (isTomokitError(error)) return undefined;
    throw error;
  }
}

/** A Slicer file's markups, sorted into aneurysms and others. */
export function sortMarkups(root: Fields): { stored: StoredAneurysm[]; others: Fields[]; mark?: boolean } {
  const mark = markOf(root);
  const markups = objectsIn(root.markups, '"markups"').map(readMarkup);
  const found = markups.map(aneurysmsOf);
  return {
    stored: found.flatMap((own) => own ?? []),
    others: markups.filter((_, i) => !found[i]).map(({ fields }) => fields),
    mark,
  };
}

/**
 * Parses a reading from a `.mrk.json` file. A file saved by 3D Slicer has no `read` flag, and counts as read
 * if it holds at least one aneurysm and no other markups.
 */
export function parseReading(text: string): ParsedReading {
  const { stored, others, mark } = sortMarkups(parseJson(text));
  const read = mark ?? (stored.length > 0 && others.length === 0);
  return { aneurysms: stored.map(({ sphere }) => sphere), read, others };
}

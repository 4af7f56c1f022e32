// Slices at one position: copies of one image, or images of several volumes.
import { distanceBetween, isTomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { atEachPosition } from './depths.js';
import { type Slice, byNumber, contrastKeys, settingKeys, slabKeys } from './slice.js';
import type { SliceReader } from './slice-values.js';

const settingsOf = ({ variant }: Slice): string =>
  [...contrastKeys, ...settingKeys].map((key) => variant[key]).join('\n');

async function areEqual([first, ...others]: Slice[], read: SliceReader): Promise<boolean> {
  const area = first.pixels.columns * first.pixels.rows;
  const [expected, found] = [new Float64Array(area), new Float64Array(area)];
  await read(first, expected);
  for (const other of others) {
    if (distanceBetween(first.position, other.position) > 0.2) return false;
    await read(other, found);
    if (found.some((value, i) => value !== expected[i])) return false;
  }
  return true;
}

/** Drops duplicate images, which archives store under new UIDs. If any pair differs, all slices stay. */
export async function withoutCopies(slices: Slice[], read: SliceReader): Promise<Slice[]> {
  const places = atEachPosition(slices);
  if (places.length === slices.length) return slices;
  const images = places.flatMap((place) => groupBy(place, settingsOf));
  try {
    for (const copies of images) if (copies.length > 1 && !(await areEqual(copies, read))) return slices;
  } catch (error) {
    // The fault is reported if the volume that holds it is read.
    if (isTomokitError(error)) return slices;
    throw error;
  }
  // Keep the copy from the largest acquisition, so that the stack does not mix acquisitions needlessly.
  const slabs = groupBy(slices, ({ variant }) => slabKeys.map((key) => variant[key]).join());
  const ranks = new Map(
    slabs.sort((a, b) => b.length - a.length).flatMap((slab, rank) => slab.map((one) => [one, rank])),
  );
  return images.map((copies) => copies.reduce((a, b) => (ranks.get(b)! < ranks.get(a)! ? b : a)));
}

/** Splits repeated positions into volumes by instance number, if every position has the same pattern. */
function byRank(slices: Slice[], places: Slice[][]): Slice[][] | undefined {
  const ranks = new Map(slices.toSorted(byNumber).map((slice, rank) => [slice, rank]));
  const sorted = places.map((place) => place.toSorted(byNumber));
  const patterns = sorted.map((place) =>
    place.map((slice) => ranks.get(slice)! - ranks.get(place[0])!).join(),
  );
  const areNumbered = sorted.every((place) =>
    place.every((one, i) => i === 0 || byNumber(place[i - 1], one)),
  );
  if (!areNumbered || new Set(patterns).size > 1) return undefined;
  return sorted[0].map((_, volume) => sorted.map((place) => place[volume]));
}

/** Splits slices that share positions into volumes, by a setting such as TE or else by instance number. */
export function byRepeat(slices: Slice[]): Slice[][] {
  const places = atEachPosition(slices);
  if (places.length === slices.length || places.length === 1) return [slices];
  const most = places.reduce((count, { length }) => Math.max(count, length), 0);
  for (const key of settingKeys) {
    const parts = groupBy(slices, ({ variant }) => variant[key]);
    const differs = places.some((place) =>
      place.some(({ variant }) => variant[key] !== place[0].variant[key]),
    );
    if (differs && parts.length <= most) return parts.flatMap(byRepeat);
  }
  return byRank(slices, places) ?? [slices];
}

import type { Volume } from '@tomokit/volume';
import type { Levels } from './levels.js';

/** A value is faulty if it is this many times as far from the arteries' surroundings as the arteries are. */
const fence = 2;

/**
 * Replaces each far too bright voxel, in place, by the median of its six neighbours, clamped to the range of
 * the normal voxels. Such a voxel would distort min-max scaling, and interpolation would smear it into a
 * blob. Returns whether there were any outliers.
 */
export function mendOutliers(
  { data, size }: Volume,
  { lowest, surroundings, artery, highest }: Levels,
): boolean {
  const [low, high] = [-fence, fence].map((side) => surroundings + side * (artery - surroundings));
  if (lowest >= low && highest <= high) return false;
  let [least, most] = [surroundings, artery];
  for (let i = 0; i < data.length; i++) {
    if (data[i] < least && data[i] >= low) least = data[i];
    if (data[i] > most && data[i] <= high) most = data[i];
  }
  const offsets = [1, size[0], size[0] * size[1]].flatMap((stride) => [-stride, stride]);
  const around = new Float64Array(offsets.length);
  const mended = new Map<number, number>();
  for (let i = 0; i < data.length; i++) {
    if (data[i] <= high) continue;
    offsets.forEach((offset, n) => (around[n] = data[i + offset] ?? least));
    mended.set(i, Math.min(Math.max(around.sort()[2], least), most));
  }
  for (const [i, value] of mended) data[i] = value;
  // Dark outliers stand for air and may be the whole background, so they are simply clamped.
  if (lowest < low) for (let i = 0; i < data.length; i++) if (data[i] < low) data[i] = least;
  return true;
}

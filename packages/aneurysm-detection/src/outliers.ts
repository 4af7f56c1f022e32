import type { Volume } from '@tomokit/volume';
import type { Levels } from './levels.js';

/** A value is faulty if it is this many times as far from the arteries' surroundings as the arteries are. */
const fence = 2;

/**
 * Gives each voxel that is far too bright the median of its six neighbours, and keeps all within the range of
 * the sound voxels. Such a voxel would set a scaling by minimum and maximum, and interpolation would smear it
 * into a blob. It changes the scan, and tells whether there was any.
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
  // Dark ones may be the whole background, and need no care: they stand for air.
  if (lowest < low) for (let i = 0; i < data.length; i++) if (data[i] < low) data[i] = least;
  return true;
}

import { type Volume, volumeOn } from '@tomokit/volume';
import type { Levels } from './levels.js';

/** A value is faulty if it is this many times as far from the arteries' surroundings as the arteries are. */
const fence = 2;

/**
 * Gives each voxel that is far too bright the median of its six neighbours, and keeps all within the range of
 * the sound voxels. Such a voxel would set a scaling by minimum and maximum, and interpolation would smear it
 * into a blob. Gives the scan itself if it has none.
 */
export function withoutOutliers(scan: Volume, { lowest, surroundings, artery, highest }: Levels): Volume {
  const [low, high] = [-fence, fence].map((side) => surroundings + side * (artery - surroundings));
  if (lowest >= low && highest <= high) return scan;
  const { data, size } = scan;
  let [least, most] = [surroundings, artery];
  for (let i = 0; i < data.length; i++) {
    if (data[i] < least && data[i] >= low) least = data[i];
    if (data[i] > most && data[i] <= high) most = data[i];
  }
  const offsets = [1, size[0], size[0] * size[1]].flatMap((stride) => [-stride, stride]);
  const around = new Float64Array(offsets.length);
  const mended = data.slice();
  for (let i = 0; i < data.length; i++) {
    // Dark ones may be the whole background, and need no care: they stand for air.
    if (data[i] < low) mended[i] = least;
    if (data[i] <= high) continue;
    offsets.forEach((offset, n) => (around[n] = data[i + offset] ?? least));
    mended[i] = Math.min(Math.max(around.sort()[2], least), most);
  }
  return volumeOn(scan, mended);
}

// Model-labelled scans, for self-training.
import { labelMapOn } from '@tomokit/volume';

export const labelNames = { 1: 'liver', 2: 'kidneys', 3: 'spleen', 4: 'pancreas', 255: 'ignore' };
const ignored = 255;

/** An organ needs two thirds of the maps, and the background all: models miss more than they imagine. */
export function consensus(maps) {
  const arrays = maps.map(({ data }) => data);
  const agreed = new Uint8Array(arrays[0].length);
  for (let i = 0; i < agreed.length; i++) {
    if (!arrays.some((data) => data[i] > 0)) continue;
    const votes = arrays.map((data) => data[i]);
    const wins = (label) =>
      label > 0 && 3 * votes.filter((vote) => vote === label).length >= 2 * votes.length;
    agreed[i] = votes.find(wins) ?? ignored;
  }
  return labelMapOn(maps[0], agreed);
}

// Model-labelled scans, for self-training.
import { labelMapOn, spacingMm, squaredDistanceTransform } from '@tomokit/volume';

export const labelNames = { 1: 'liver', 2: 'kidneys', 3: 'spleen', 4: 'pancreas', 255: 'ignore' };
const [pancreas, ignored] = [4, 255];
/** The models miss much of a pancreas, so what lies this near to any part of it is not taught as background. */
const unsureMm = 15;

/** An organ needs two thirds of the maps, and the background four fifths: models miss more than they imagine. */
export function consensus(maps) {
  const arrays = maps.map(({ data }) => data);
  const agreed = new Uint8Array(arrays[0].length);
  const maybePancreas = new Uint8Array(agreed.length);
  for (let i = 0; i < agreed.length; i++) {
    if (!arrays.some((data) => data[i] > 0)) continue;
    const votes = arrays.map((data) => data[i]);
    const wins = (label) =>
      votes.filter((vote) => vote === label).length / votes.length >= (label > 0 ? 2 / 3 : 4 / 5);
    agreed[i] = votes.find(wins) ?? ignored;
    maybePancreas[i] = agreed[i] > 0 && votes.includes(pancreas);
  }
  const squares = squaredDistanceTransform(maybePancreas, maps[0].size, spacingMm(maps[0].affine));
  for (let i = 0; i < agreed.length; i++) if (squares[i] < unsureMm ** 2) agreed[i] ||= ignored;
  return labelMapOn(maps[0], agreed);
}

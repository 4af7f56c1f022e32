import { type Grid, type LabelMap, type Volume, TomokitError, volumeOn } from '@tomokit/volume';
import { checkGrid, checkLabelMap, checkVolume, lerp } from '@tomokit/volume/internal';
import { type Neighbours, axisPositions, neighboursOf } from './target.js';

/** For each axis, the voxels and weights that interpolate `from` linearly onto `to`. They must share axes. */
export function axisNeighbours(from: Grid, to: Grid): Neighbours[] {
  for (const grid of [from, to]) checkGrid(grid, 'each grid');
  const positions = axisPositions(from, to);
  if (!positions) throw new TomokitError('grid-mismatch', 'the two grids must have the same axes');
  return positions.map((places, axis) => neighboursOf(places, from.size[axis]));
}

/**
 * Resamples a volume linearly onto a mask's grid, only where the mask is 1; the other voxels are 0. The two
 * grids must have the same axes.
 */
export function resampleWithin(
  volume: Volume<Float32Array>,
  mask: LabelMap<Uint8Array>,
): Volume<Float32Array> {
  checkVolume(volume, 'the volume');
  checkLabelMap(mask, 'the mask');
  const [xs, ys, zs] = axisNeighbours(volume, mask);
  const { data, size } = volume;
  const [width, height, depth] = mask.size;
  const values = new Float32Array(mask.data.length);
  const line = new Float64Array(size[0]);
  const { below, above, weight } = xs;

  /** A function of its own, so that the engine compiles it once and early. */
  function fillRow(y: number, z: number): void {
    const row = (z * height + y) * width;
    const inside = mask.data.subarray(row, row + width);
    const first = inside.indexOf(1);
    if (first < 0) return;
    const last = inside.lastIndexOf(1);
    const at = (ys.below[y] + zs.below[z] * size[1]) * size[0];
    const dy = (ys.above[y] - ys.below[y]) * size[0];
    const dz = (zs.above[z] - zs.below[z]) * size[0] * size[1];
    const wy = ys.weight[y];
    const wz = zs.weight[z];
    for (let x = below[first], i = at + x, end = above[last]; x <= end; x++, i++)
      line[x] = lerp(lerp(data[i], data[i + dy], wy), lerp(data[i + dz], data[i + dz + dy], wy), wz);
    for (let x = first; x <= last; x++)
      if (inside[x]) values[row + x] = lerp(line[below[x]], line[above[x]], weight[x]);
  }
  for (let z = 0; z < depth; z++) for (let y = 0; y < height; y++) fillRow(y, z);
  return volumeOn(mask, values);
}

import type { Tile } from '@tomokit/patch-sampler';
import { type Grid, type LabelMap, type Volume, volumeOn } from '@tomokit/volume';
import { axisPositions } from './resample.js';

/** For each axis, the two voxels of `grid` that interpolation reads for each of the scan's, and the second's weight. */
function neighboursIn(grid: Grid, scan: Grid) {
  return axisPositions(grid, scan).map((positions, axis) => {
    const within = positions.map((position) => Math.min(Math.max(position, 0), grid.size[axis] - 1));
    return {
      below: Int32Array.from(within, Math.floor),
      above: Int32Array.from(within, Math.ceil),
      weight: within.map((position) => position % 1),
    };
  });
}

/** Clears the voxels of the mask whose probability would depend on a skipped tile of `grid`. */
export function clearTiles(mask: LabelMap<Uint8Array>, skipped: readonly Tile[], grid: Grid): void {
  const neighbours = neighboursIn(grid, mask);
  for (const { kept } of skipped) {
    const [xs, ys, zs] = neighbours.map(({ below, above }, axis) => [
      above.findLastIndex((index) => index < kept.start[axis]) + 1,
      below.findLastIndex((index) => index < kept.start[axis] + kept.size[axis]) + 1,
    ]);
    for (let z = zs[0]; z < zs[1]; z++)
      for (let y = ys[0]; y < ys[1]; y++) {
        const row = (z * mask.size[1] + y) * mask.size[0];
        mask.data.fill(0, row + xs[0], row + xs[1]);
      }
  }
}

/** Interpolates linearly at the voxels of a mask with the same axes. The others are 0, and cost nothing. */
export function interpolateWithin(
  volume: Volume<Float32Array>,
  mask: LabelMap<Uint8Array>,
): Volume<Float32Array> {
  const [xs, ys, zs] = neighboursIn(volume, mask);
  const { data, size } = volume;
  const [width, height, depth] = mask.size;
  const values = new Float32Array(mask.data.length);
  const line = new Float64Array(size[0]);
  for (let z = 0, row = 0; z < depth; z++)
    for (let y = 0; y < height; y++, row += width) {
      const inside = mask.data.subarray(row, row + width);
      const first = inside.indexOf(1);
      if (first < 0) continue;
      const last = inside.lastIndexOf(1);
      const at = (ys.below[y] + zs.below[z] * size[1]) * size[0];
      const dy = (ys.above[y] - ys.below[y]) * size[0];
      const dz = (zs.above[z] - zs.below[z]) * size[0] * size[1];
      const wy = ys.weight[y];
      const wz = zs.weight[z];
      for (let x = xs.below[first], i = at + x; x <= xs.above[last]; x++, i++)
        line[x] = mix(mix(data[i], data[i + dy], wy), mix(data[i + dz], data[i + dz + dy], wy), wz);
      for (let x = first; x <= last; x++)
        if (inside[x]) values[row + x] = mix(line[xs.below[x]], line[xs.above[x]], xs.weight[x]);
    }
  return volumeOn(mask, values);
}

const mix = (a: number, b: number, weight: number): number => a + (b - a) * weight;

import { type Grid, type LabelMap, labelMapOn, voxelCount } from '@tomokit/volume';
import { axisPositions } from './resample.js';

/**
 * Marks the voxels of `grid` that interpolation may read for a voxel of the mask, each row from its first
 * to its last. Nothing else can change the probability inside the mask.
 */
export function voxelsRead(mask: LabelMap<Uint8Array>, grid: Grid): LabelMap<Uint8Array> {
  const [xs, ys, zs] = axisPositions(grid, mask).map((positions, axis) =>
    Array.from(positions, (position) =>
      [Math.floor(position), Math.ceil(position)].map((i) => Math.min(Math.max(i, 0), grid.size[axis] - 1)),
    ),
  );
  const read = new Uint8Array(voxelCount(grid));
  for (let row = 0; row < ys.length * zs.length; row++) {
    const line = mask.data.subarray(row * xs.length, (row + 1) * xs.length);
    const first = line.indexOf(1);
    if (first < 0) continue;
    const last = line.lastIndexOf(1);
    for (const z of zs[Math.floor(row / ys.length)])
      for (const y of ys[row % ys.length]) {
        const start = (z * grid.size[1] + y) * grid.size[0];
        read.fill(1, start + xs[first][0], start + xs[last][1] + 1);
      }
  }
  return labelMapOn(grid, read);
}

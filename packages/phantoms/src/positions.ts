import {
  type Grid,
  type Sphere,
  type Vec3,
  type Volume,
  applyAffine,
  invertAffine,
  multiplyAffines,
  perAxis,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { clamp } from '@tomokit/volume/internal';
import { assertRenderable, checkLengths } from './checks.js';

/** Takes a voxel's place in memory and its RAS position. */
type Visitor = (index: number, x: number, y: number, z: number) => void;

/** A RAS grid that is centred on the origin. */
export function centredGrid(fieldOfViewMm: Vec3, spacingMm: Vec3): Grid {
  checkLengths('fieldOfViewMm', fieldOfViewMm);
  checkLengths('spacingMm', spacingMm);
  const size = perAxis((axis) => Math.max(1, Math.round(fieldOfViewMm[axis] / spacingMm[axis])));
  const grid = {
    size,
    affine: scalingAffine(
      spacingMm,
      perAxis((axis) => ((1 - size[axis]) * spacingMm[axis]) / 2),
    ),
  };
  assertRenderable(grid);
  return grid;
}

/** Visits the voxels from `start` up to `end`; by default, all. */
export function forEachPosition(
  { size, affine: m }: Grid,
  visit: Visitor,
  start: Vec3 = [0, 0, 0],
  end = size,
): void {
  for (let k = start[2]; k < end[2]; k++)
    for (let j = start[1]; j < end[1]; j++)
      for (let i = start[0]; i < end[0]; i++)
        visit(
          (k * size[1] + j) * size[0] + i,
          m[0] * i + m[1] * j + m[2] * k + m[3],
          m[4] * i + m[5] * j + m[6] * k + m[7],
          m[8] * i + m[9] * j + m[10] * k + m[11],
        );
}

/** The scan's nearest value at each voxel of a grid. Beyond its edge, the edge goes on. */
export function readOnGrid({ data, size, affine }: Volume, grid: Grid): Float32Array {
  const values = new Float32Array(voxelCount(grid));
  const within = (index: number, axis: number): number => clamp(Math.round(index), 0, size[axis] - 1);
  forEachPosition(
    { size: grid.size, affine: multiplyAffines(invertAffine(affine), grid.affine) },
    (i, x, y, z) => (values[i] = data[(within(z, 2) * size[1] + within(y, 1)) * size[0] + within(x, 0)]),
  );
  return values;
}

/** The box of voxels round a ball. It may reach beyond the grid. */
function boxRound(grid: Grid, { centre, radiusMm }: Sphere): { start: Vec3; end: Vec3 } {
  const toVoxel = invertAffine(grid.affine);
  const middle = applyAffine(toVoxel, centre);
  const reach = perAxis((axis) => radiusMm * Math.hypot(...toVoxel.subarray(4 * axis, 4 * axis + 3)));
  return {
    start: perAxis((axis) => Math.ceil(middle[axis] - reach[axis])),
    end: perAxis((axis) => Math.floor(middle[axis] + reach[axis]) + 1),
  };
}

export function holdsBall(grid: Grid, ball: Sphere): boolean {
  const { start, end } = boxRound(grid, ball);
  return grid.size.every((length, axis) => start[axis] >= 0 && end[axis] <= length);
}

export function forEachInBall(grid: Grid, ball: Sphere, visit: Visitor): void {
  const { start, end } = boxRound(grid, ball);
  const [centreX, centreY, centreZ] = ball.centre;
  forEachPosition(
    grid,
    (index, x, y, z) => {
      if ((x - centreX) ** 2 + (y - centreY) ** 2 + (z - centreZ) ** 2 <= ball.radiusMm ** 2)
        visit(index, x, y, z);
    },
    perAxis((axis) => Math.max(0, start[axis])),
    perAxis((axis) => Math.min(grid.size[axis], end[axis])),
  );
}

/** The place in memory of the voxel nearest to continuous indices, or -1 outside the grid. */
export function nearestIndex(voxel: Vec3, size: Vec3): number {
  const [x, y, z] = voxel.map(Math.round);
  const inside = x >= 0 && y >= 0 && z >= 0 && x < size[0] && y < size[1] && z < size[2];
  return inside ? (z * size[1] + y) * size[0] + x : -1;
}

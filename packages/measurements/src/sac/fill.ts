import {
  type Grid,
  applyAffine,
  invertAffine,
  perAxis,
  squaredDistanceTransform,
  valueRange,
} from '@tomokit/volume';
import { type Cube, indexOf, side, valueAlong, valueAt } from './cube.js';
import { sum } from './vectors.js';
import type { Patch, Wall } from './wall.js';

const sharpCrease = 0.7;

/** Fills the sac: the blood that is nearer to the sac's wall than to any other, grown by `outwardsMm`. */
export function fillSac(
  lumen: Cube,
  { patches, creases }: Wall,
  isSac: Uint8Array,
  outwardsMm: number,
): { volumeMm3: number; inside: Cube } {
  const { stepMm, values } = lumen;
  function distancesTo(isMarked: (patch: number) => boolean) {
    const marks = new Uint8Array(values.length);
    patches.forEach(({ position }, i) => {
      if (isMarked(i)) marks[indexOf(lumen, position)] = 1;
    });
    return squaredDistanceTransform(marks, [side, side, side], [1, 1, 1]);
  }
  // A sharp crease is the nearest wall to all the blood in the neck, so it is given less weight.
  const isCrease = (i: number): boolean => creases[i] < -sharpCrease;
  const toSac = distancesTo((i) => isSac[i] === 1 && !isCrease(i));
  const toArtery = distancesTo((i) => isSac[i] === 0 && !isCrease(i));
  const toEither = distancesTo((i) => isSac[i] === 0 || isCrease(i));
  const own = patches.filter((_, i) => isSac[i]);
  const level =
    sum(own, ({ position, normal }) => valueAlong(lumen, position, normal, outwardsMm)) / own.length;
  let count = 0;
  const depths = values.map((value, i) => {
    // Blood that touches no wall of the sac is another vessel's, however near.
    const depth = toSac[i] <= 2 ? value - level : value;
    if (depth <= 0) return depth;
    const nearer = (Math.sqrt(toArtery[i]) + Math.sqrt(toEither[i])) / 2 - Math.sqrt(toSac[i]);
    count += (1 + Math.sign(nearer)) / 2;
    return Math.min(depth, nearer / 4);
  });
  return { volumeMm3: count * stepMm ** 3, inside: { stepMm, values: depths } };
}

/**
 * The indices of the voxels whose centres are in the sac, or undefined if its wall leaves the grid. The
 * grid's affine must lead to the sac's frame.
 */
export function voxelsInside(grid: Grid, wall: readonly Patch[], inside: Cube): Int32Array | undefined {
  const { size, affine } = grid;
  const toVoxel = invertAffine(affine);
  const places = wall.map(({ position }) => applyAffine(toVoxel, position));
  const ranges = size.map((_, axis) => valueRange(places.map((place) => place[axis])));
  if (ranges.some(([low, high], axis) => low < -0.5 || high > size[axis] - 0.5)) return undefined;
  const low = perAxis((axis) => Math.max(0, Math.floor(ranges[axis][0])));
  const high = perAxis((axis) => Math.min(size[axis] - 1, Math.ceil(ranges[axis][1])));
  const voxels: number[] = [];
  for (let z = low[2]; z <= high[2]; z++)
    for (let y = low[1]; y <= high[1]; y++)
      for (let x = low[0]; x <= high[0]; x++)
        if (valueAt(inside, ...applyAffine(affine, [x, y, z])) > 0)
          voxels.push((z * size[1] + y) * size[0] + x);
  return Int32Array.from(voxels);
}

// Where a patch is cut: anywhere, by label or by weight. A scan is searched once, and each draw then costs nothing.
import { checkNumbers } from '@tomokit/ops3d/internal';
import type { Box } from '@tomokit/spline-deform';
import {
  type Grid,
  type LabelMap,
  type Random,
  type Vec3,
  type Volume,
  TomokitError,
  createRandom,
  drawIndex,
  perAxis,
} from '@tomokit/volume';
import {
  checkGrid,
  checkLabelMap,
  checkOptions,
  checkRandom,
  checkVolume,
  forEachChunk,
  forEachRun,
  voxelAt,
  wrongArgument,
} from '@tomokit/volume/internal';

/** Lists of voxels, by their index in the data. A draw picks a list, and then one of its voxels. */
export type PatchCentres = readonly Int32Array[];

/** Stratified sampling: `count` rising positions from 0 to `total`, one at random in each equal part. */
function spreadOver(total: number, count: number): Float64Array {
  const random = createRandom(count);
  return new Float64Array(count).map((_, i) => ((i + random()) * total) / count);
}

/**
 * Lists patch centres for each label present, except 0 and `ignore`, so that a small structure is drawn as
 * often as a large one. Each list holds up to `count` voxels (default 10,000).
 */
export function centresByLabel(
  labels: LabelMap,
  options: { count?: number; ignore?: number } = {},
): PatchCentres {
  checkLabelMap(labels, 'the labels');
  checkOptions(options, '{ count: 10000 }');
  const { count = 10_000, ignore } = options;
  checkNumbers({ count }, { least: 1, whole: true });
  const totals = new Map<number, number>();
  forEachRun(labels, ({ label, length }) => totals.set(label, (totals.get(label) ?? 0) + length));
  if (ignore !== undefined) totals.delete(ignore);
  // Each list starts as ranks among its label's voxels, which then become their indices.
  const lists = new Map(
    [...totals]
      .sort(([a], [b]) => a - b)
      .map(([label, total]) => [
        label,
        { voxels: new Int32Array(spreadOver(total, Math.min(total, count))), found: 0, seen: 0 },
      ]),
  );
  forEachRun(labels, ({ label, x, y, z, length }) => {
    const list = lists.get(label);
    if (!list) return;
    const start = x + labels.size[0] * (y + labels.size[1] * z);
    while (list.voxels[list.found] < list.seen + length) list.voxels[list.found++] += start - list.seen;
    list.seen += length;
  });
  return [...lists.values()].map(({ voxels }) => voxels);
}

/** Lists `count` patch centres (default 65,536), in which each voxel appears in proportion to its weight. */
export function centresByWeight(weights: Volume | LabelMap, options: { count?: number } = {}): PatchCentres {
  checkVolume(weights, 'the weights');
  checkOptions(options, '{ count: 65536 }');
  const { count = 65_536 } = options;
  checkNumbers({ count }, { least: 1, whole: true });
  let total = 0;
  forEachChunk(weights.data, (chunk) => {
    for (let i = 0; i < chunk.length; i++) total += chunk[i] < 0 ? NaN : chunk[i];
  });
  if (!(total > 0 && total < Infinity))
    throw new TomokitError('bad-input', 'weights must be finite and not negative, and one must be above 0');
  const [places, voxels] = [spreadOver(total, count), new Int32Array(count)];
  let [sum, found] = [0, 0];
  forEachChunk(weights.data, (chunk, start) => {
    for (let i = 0; i < chunk.length; i++)
      for (sum += chunk[i]; places[found] < sum;) voxels[found++] = start + i;
  });
  return [voxels.subarray(0, found)];
}

/** Moves a box to the nearest place inside the grid. Along an axis where it is too long, it is centred. */
export function placePatchBox(grid: Grid, box: Box): Box {
  checkGrid(grid, 'the grid');
  const start = perAxis((axis) => {
    const room = grid.size[axis] - box.size[axis];
    return room <= 0 ? (room / 2) | 0 : Math.min(Math.max(box.start[axis], 0), room);
  });
  return { start, size: box.size };
}

/** Draws a box of `size` within the grid: round one of the `centres`, or anywhere if there are none. */
export function drawPatchBox(
  random: Random,
  grid: Grid,
  options: { size: Vec3; centres?: PatchCentres },
): Box {
  checkRandom(random);
  checkGrid(grid, 'the grid');
  const { size, centres = [] } = options ?? {};
  if (size?.length !== 3 || !size.every((side) => Number.isInteger(side) && side > 0))
    throw wrongArgument(size, "the patch's size", 'whole numbers of voxels, as [x, y, z]');
  const list = centres[drawIndex(random, centres.length)];
  const centre = list && voxelAt(list[drawIndex(random, list.length)], grid.size);
  const start = perAxis((axis) =>
    centre ? centre[axis] - (size[axis] >> 1) : drawIndex(random, grid.size[axis] - size[axis] + 1),
  );
  return placePatchBox(grid, { start, size });
}

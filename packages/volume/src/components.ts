import { type Vec3, type WorldPoint, applyAffine, perAxis } from './affine.js';
import { forEachRun } from './label-runs.js';
import { labelArrayFor } from './values.js';
import { type LabelMap, checkLabelMap, labelMapOn } from './volume.js';

/** One connected component of a mask. */
export interface Component {
  /** From 1, in the order of the components' first voxels. */
  readonly id: number;
  readonly voxels: number;
  /** The mean voxel index. */
  readonly centroidVoxel: Vec3;
  readonly centroid: WorldPoint;
}

/** A mask's connected components, as a label map and as a list. */
export interface Components {
  /** Each voxel's component id, or 0 for background, in the narrowest array type that fits. */
  readonly ids: LabelMap;
  readonly components: Component[];
}

/** Runs of non-zero voxels along x. With runs, the later steps scale with the surface, not the volume. */
interface Runs {
  readonly starts: number[];
  /** One past each run's last x. */
  readonly ends: number[];
  /** The first run of each row, and then the number of runs. */
  readonly firstOfRow: Int32Array;
}

function findRuns(mask: LabelMap): Runs {
  const [, ny, nz] = mask.size;
  const { starts, ends, firstOfRow }: Runs = {
    starts: [],
    ends: [],
    firstOfRow: new Int32Array(ny * nz + 1),
  };
  forEachRun(mask, ({ x, y, z, length }) => {
    const next = z * ny + y + 1;
    if (firstOfRow[next] > 0 && ends[ends.length - 1] === x) ends[ends.length - 1] += length;
    else firstOfRow[next] = ends.push(x + length);
    if (starts.length < ends.length) starts.push(x);
  });
  for (let row = 1; row < firstOfRow.length; row++) firstOfRow[row] ||= firstOfRow[row - 1];
  return { starts, ends, firstOfRow };
}

function rootOf(parents: Int32Array, run: number): number {
  for (; parents[run] !== run; run = parents[run]) parents[run] = parents[parents[run]];
  return run;
}

/** Merges the runs of two rows that touch, if only at a corner. The earlier root stays the root. */
function joinRows({ starts, ends, firstOfRow }: Runs, parents: Int32Array, row: number, other: number): void {
  let a = firstOfRow[row];
  let b = firstOfRow[other];
  while (a < firstOfRow[row + 1] && b < firstOfRow[other + 1]) {
    if (starts[a] <= ends[b] && starts[b] <= ends[a]) {
      const rootA = rootOf(parents, a);
      const rootB = rootOf(parents, b);
      parents[Math.max(rootA, rootB)] = Math.min(rootA, rootB);
    }
    if (ends[a] < ends[b]) a++;
    else b++;
  }
}

function joinRuns(runs: Runs, [, ny, nz]: Vec3): Int32Array {
  const parents = new Int32Array(runs.starts.length).map((_, run) => run);
  for (let z = 0, row = 0; z < nz; z++)
    for (let y = 0; y < ny; y++, row++) {
      if (y > 0) joinRows(runs, parents, row, row - 1);
      if (z === 0) continue;
      if (y > 0) joinRows(runs, parents, row, row - ny - 1);
      joinRows(runs, parents, row, row - ny);
      if (y + 1 < ny) joinRows(runs, parents, row, row - ny + 1);
    }
  return parents;
}

/** Labels the 26-connected components of the non-zero voxels. Different labels that touch are merged. */
export function connectedComponents(mask: LabelMap): Components {
  checkLabelMap(mask, 'the mask');
  const [nx, ny, nz] = mask.size;
  const runs = findRuns(mask);
  const parents = joinRuns(runs, mask.size);
  const idOfRun = new Int32Array(parents.length);
  let count = 0;
  for (let run = 0; run < parents.length; run++) if (parents[run] === run) count++;
  const ids = labelArrayFor(count, mask.data.length);
  const totals: { voxels: number; sums: number[] }[] = [];
  for (let row = 0, run = 0; row < ny * nz; row++)
    for (; run < runs.firstOfRow[row + 1]; run++) {
      // A parent always comes before its children, so it has its id by now.
      idOfRun[run] =
        parents[run] === run ? totals.push({ voxels: 0, sums: [0, 0, 0] }) : idOfRun[parents[run]];
      const start = runs.starts[run];
      const length = runs.ends[run] - start;
      for (let i = row * nx + start, end = i + length; i < end; i++) ids[i] = idOfRun[run];
      const total = totals[idOfRun[run] - 1];
      total.voxels += length;
      total.sums[0] += length * (start + (length - 1) / 2);
      total.sums[1] += length * (row % ny);
      total.sums[2] += length * Math.floor(row / ny);
    }
  const components = totals.map(({ voxels, sums }, index) => {
    const centroidVoxel = perAxis((axis) => sums[axis] / voxels);
    return { id: index + 1, voxels, centroidVoxel, centroid: applyAffine(mask.affine, centroidVoxel) };
  });
  return { ids: labelMapOn(mask, ids), components };
}

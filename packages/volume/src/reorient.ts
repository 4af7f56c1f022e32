import { type Vec3, invertAffine, multiplyAffines, perAxis, scalingAffine } from './affine.js';
import { type AxisOrder, orderToRas } from './orientation.js';
import { assertSameGrid } from './same-grid.js';
import {
  type Grid,
  type LabelMap,
  type Volume,
  type VoxelArray,
  checkGrid,
  checkVolume,
  sameKindOn,
  zerosLike,
} from './volume.js';

/** The side of the blocks that are transposed, small enough for source and target to stay in the cache. */
const block = 32;

const isUnchanged = ({ from, sign }: AxisOrder): boolean => from.every((a, b) => a === b && sign[b] > 0);

function reorderedGrid({ size, affine }: Grid, { from, sign }: AxisOrder): Grid {
  const newToOld = scalingAffine([0, 0, 0]);
  from.forEach((old, axis) => {
    newToOld[4 * old + axis] = sign[axis];
    newToOld[4 * old + 3] = sign[axis] < 0 ? size[old] - 1 : 0;
  });
  return { size: perAxis((axis) => size[from[axis]]), affine: multiplyAffines(affine, newToOld) };
}

/** Views data as one array type per width: a loop slows sharply once it has seen over four types. */
function asWords(data: VoxelArray): VoxelArray {
  if (data instanceof Float64Array) return data;
  const Words = [Uint8Array, Uint16Array, Int32Array][data.BYTES_PER_ELEMENT >> 1];
  return new Words(data.buffer as ArrayBuffer, data.byteOffset, data.length);
}

function copyRow(
  to: VoxelArray,
  start: number,
  end: number,
  from: VoxelArray,
  at: number,
  step: number,
): void {
  for (let i = start; i < end; i++, at += step) to[i] = from[at];
}

function gather(to: VoxelArray, [nx, ny, nz]: Vec3, from: VoxelArray, origin: number, steps: Vec3): void {
  const [sx, sy, sz] = steps;
  if (Math.abs(sx) === 1 && nx >= 2 * block) {
    // Rows, or whole slices, lie together, and the engine copies and reverses them far faster than a loop.
    const rows = sy === sx * nx ? ny : 1;
    for (let row = 0, length = rows * nx; row < ny * nz; row += rows) {
      const first = origin + (row % ny) * sy + Math.floor(row / ny) * sz - (sx < 0 ? length - 1 : 0);
      const run = to.subarray(row * nx, row * nx + length);
      run.set(from.subarray(first, first + length));
      if (sx < 0) run.reverse();
    }
    return;
  }
  const width = Math.abs(sx) === 1 ? nx : block;
  const height = Math.abs(sy) === 1 ? block : 1;
  const depth = Math.abs(sz) === 1 ? block : 1;
  for (let z0 = 0; z0 < nz; z0 += depth)
    for (let y0 = 0; y0 < ny; y0 += height)
      for (let x0 = 0; x0 < nx; x0 += width) {
        const x1 = Math.min(nx, x0 + width);
        const y1 = Math.min(ny, y0 + height);
        const z1 = Math.min(nz, z0 + depth);
        for (let z = z0; z < z1; z++)
          for (let y = y0; y < y1; y++) {
            const row = (z * ny + y) * nx;
            copyRow(to, row + x0, row + x1, from, origin + x0 * sx + y * sy + z * sz, sx);
          }
      }
}

/** All of the reordered voxels, or `depth` of their slices from slice `z` on. */
function reorderedData(
  { data, size }: Volume | LabelMap,
  order: AxisOrder,
  z = 0,
  depth = size[order.from[2]],
  room?: VoxelArray,
): VoxelArray {
  const area = data.length / size[order.from[2]];
  if (isUnchanged(order)) return depth === size[2] ? data : data.subarray(z * area, (z + depth) * area);
  const strides = [1, size[0], size[0] * size[1]];
  const newSize = perAxis((axis) => size[order.from[axis]]);
  const steps = perAxis((axis) => order.sign[axis] * strides[order.from[axis]]);
  const origin = steps.reduce((sum, step, axis) => (step < 0 ? sum - step * (newSize[axis] - 1) : sum), 0);
  const result = room?.subarray(0, depth * area) ?? zerosLike(data, depth * area);
  gather(asWords(result), [newSize[0], newSize[1], depth], asWords(data), origin + z * steps[2], steps);
  return result;
}

/**
 * Swaps and flips axes so that they point most nearly right, anterior and superior. Nothing is
 * interpolated, and an oblique scan stays oblique. A volume that is already so is returned itself.
 */
export function toClosestRas<Voxels extends Volume | LabelMap>(volume: Voxels): Voxels {
  checkVolume(volume, 'the volume');
  const order = orderToRas(volume.affine);
  if (isUnchanged(order)) return volume;
  return sameKindOn(volume, reorderedGrid(volume, order), reorderedData(volume, order));
}

/** The grid that `toClosestRas` would give, without moving a voxel. */
export function closestRasGrid(grid: Grid): Grid {
  return reorderedGrid(grid, orderToRas(grid.affine));
}

/** Yields `toClosestRas`'s data a few slices at a time. Each slab is valid only until the next. */
export function* closestRasSlabs(volume: Volume | LabelMap): Generator<VoxelArray, void> {
  const order = orderToRas(volume.affine);
  const slices = volume.size[order.from[2]];
  const depth = Math.ceil((slices * 2 ** 22) / volume.data.length);
  for (let z = 0, slab: VoxelArray | undefined; z < slices; z += depth)
    yield (slab = reorderedData(volume, order, z, Math.min(depth, slices - z), slab));
}

const orderLike = ({ affine }: Grid, grid: Grid): AxisOrder =>
  orderToRas(multiplyAffines(invertAffine(grid.affine), affine));

/** The grid that `withAxesOf` would give. */
export const gridWithAxesOf = (own: Grid, grid: Grid): Grid => reorderedGrid(own, orderLike(own, grid));

/** Reversing rows flips x, reversing slices flips x and y, and reversing the whole flips all three. */
function flipInPlace({ data, size: [nx, ny] }: Volume | LabelMap, [sx, sy, sz]: Vec3): VoxelArray {
  const lengths = [sx !== sy && nx, sy !== sz && nx * ny, sz < 0 && data.length];
  for (const length of lengths)
    for (let at = 0; length && at < data.length; at += length) data.subarray(at, at + length).reverse();
  return data;
}

/**
 * Swaps and flips axes into the order of a grid that has the same directions, at any spacing. With `reuse`,
 * flips alone are done in place, which overwrites the input.
 */
export function withAxesOf<Voxels extends Volume | LabelMap>(
  volume: Voxels,
  grid: Grid,
  { reuse = false } = {},
): Voxels {
  const order = orderLike(volume, grid);
  const isInPlace = reuse && order.from.every((old, axis) => old === axis);
  const data = isInPlace ? flipInPlace(volume, order.sign) : reorderedData(volume, order);
  return sameKindOn(volume, reorderedGrid(volume, order), data);
}

/**
 * Undoes `toClosestRas`: swaps and flips axes into the order of `grid`, and takes its affine and source.
 * Throws `grid-mismatch` unless both hold the same voxels. Data that is already in order is not copied.
 */
export function reorientLike<Voxels extends Volume | LabelMap>(volume: Voxels, grid: Grid): Voxels {
  checkVolume(volume, 'the volume');
  checkGrid(grid, 'the grid');
  const order = orderLike(volume, grid);
  assertSameGrid(reorderedGrid(volume, order), grid);
  return sameKindOn(volume, grid, reorderedData(volume, order));
}

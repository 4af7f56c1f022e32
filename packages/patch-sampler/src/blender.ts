import * as tf from '@tensorflow/tfjs-core';
import { addWindowed } from '@tomokit/ops3d/kernels';
import { type Vec3, perAxis } from '@tomokit/volume';
import { type Box, type Tile, type TileOptions, planSpans, tilingOf } from './tiles.js';

/** A tile's weight at each of its voxels along one axis. */
const windows = {
  hann: (at: number, side: number) => Math.sin((Math.PI * (at + 0.5)) / side) ** 2,
  gaussian: (at: number, side: number) => Math.exp(-0.5 * ((at - (side >> 1)) / (side / 8)) ** 2),
};

/** For each axis, the weight in a voxel of the tile at `start`. Weights sum to 1, so nothing is divided. */
function sharesOf(size: Vec3, options: TileOptions): ((start: number, voxel: number) => number)[] {
  const { blend, sides } = tilingOf(options);
  return planSpans(size, options).map((spans, axis) => {
    if (blend === 'crop') return () => 1;
    const weight = (at: number): number => windows[blend](at, sides[axis]);
    const totals = new Float64Array(size[axis]);
    for (const { start, first, end } of spans)
      for (let voxel = first; voxel < end; voxel++) totals[voxel] += weight(voxel - start);
    return (start, voxel) => weight(voxel - start) / totals[voxel];
  });
}

/** About how many voxels a slab has at most. */
const SLAB_VOXELS = 2 ** 20;

/** A box of the volume that lies wholly inside or wholly outside each tile's kept box. */
interface Cell {
  readonly box: Box;
  /** How many results are still to be added. */
  waiting: number;
  sum?: tf.Tensor;
}

/** Sums tiles' results cell by cell, and releases a cell after its last tile, so only overlaps are held. */
export class Blender {
  /** Along each axis, where the cells start, and then the volume's end. */
  readonly cuts: number[][];
  private readonly shares: ReturnType<typeof sharesOf>;
  private readonly cells = new Map<string, Cell>();

  constructor(
    size: Vec3,
    tiles: readonly Tile[],
    private readonly passes: number,
    options: TileOptions,
  ) {
    this.shares = sharesOf(size, options);
    const slices = Math.ceil(SLAB_VOXELS / (size[0] * size[1]));
    this.cuts = size.map((length, axis) => {
      const faces = tiles.flatMap(({ kept }) => [kept.start[axis], kept.start[axis] + kept.size[axis]]);
      const cuts = [...new Set([0, length, ...faces])].sort((a, b) => a - b);
      return cuts.flatMap((cut, i) => {
        const depth = axis === 2 ? cuts[i + 1] - cut : 0;
        const count = Math.ceil(depth / slices) || 1;
        return Array.from({ length: count }, (_, part) => cut + Math.floor((part * (depth || 0)) / count));
      });
    });
    for (const { kept } of tiles)
      for (const box of this.boxesIn(kept)) {
        const waiting = this.cells.get(box.start.join())?.waiting ?? 0;
        this.cells.set(box.start.join(), { box, waiting: waiting + passes });
      }
  }

  /** The cells that make up a box, with x fastest. */
  boxesIn({ start, size }: Box): Box[] {
    const [xs, ys, zs] = this.cuts.map((cuts, axis) =>
      cuts.flatMap((cut, i) =>
        cut >= start[axis] && cut < start[axis] + size[axis] ? [[cut, cuts[i + 1] - cut]] : [],
      ),
    );
    return zs
      .flatMap((z) => ys.flatMap((y) => xs.map((x) => [x, y, z])))
      .map((runs) => ({ start: perAxis((axis) => runs[axis][0]), size: perAxis((axis) => runs[axis][1]) }));
  }

  /**
   * Adds one sample of `output`, in which `locate` finds a box. `take` gets the sum of each cell that this
   * completes, which is disposed afterwards.
   */
  add(
    { input, kept }: Tile,
    output: { x: tf.Tensor; mirrored: number[]; locate: (box: Box) => number[] },
    take: (box: Box, sum: tf.Tensor) => void,
  ): void {
    for (const box of this.boxesIn(kept)) {
      const cell = this.cells.get(box.start.join())!;
      const { sum } = cell;
      cell.sum = tf.tidy(() => {
        const weights = [2, 1, 0].map((axis) => {
          const share = (i: number): number => this.shares[axis](input.start[axis], box.start[axis] + i);
          const values = new Float32Array(box.size[axis]).map((_, i) => share(i) / (axis ? 1 : this.passes));
          return tf.tensor(values, [values.length, ...Array<number>(axis + 1).fill(1)]);
        });
        return addWindowed({ ...output, begin: output.locate(box), weights, sum });
      });
      sum?.dispose();
      if (--cell.waiting > 0) continue;
      take(box, cell.sum);
      cell.sum.dispose();
      this.cells.delete(box.start.join());
    }
  }

  dispose(): void {
    for (const { sum } of this.cells.values()) sum?.dispose();
  }
}

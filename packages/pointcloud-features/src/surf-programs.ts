// The scan is clamped, resampled and rounded plane by plane. The table holds, for the latest planes, the sum of
// the cube that ends at each sample.
import {
  FLOAT_BYTES,
  Int,
  LANES,
  type TaskScope,
  Vec,
  call,
  loop,
  range,
  roundUp,
  vectorLanes,
  when,
  withLanes,
} from '@tomokit/wasm-emit';
import { type SurfPattern, blockSide, placementSize, surfSize } from './surf-pattern.js';

export interface TableShape {
  readonly sliceSize: readonly [number, number];
  /** Samples along x and y. */
  readonly width: number;
  readonly height: number;
  readonly clamp: readonly [number, number];
  readonly pattern: SurfPattern;
}

export const depthOf = ({ reach }: SurfPattern): number => reach[1] - reach[0] + 1;

/** The rows, and the points, of one task. */
export const [TASK_ROWS, TASK_POINTS] = [64, 16];
/** Points that are described in one go. */
export const MOST_POINTS = 2048;

type Part = 'input' | 'share' | 'pastSquares' | 'placements' | 'descriptors' | 'table';
/** Byte addresses, strides and the size of it all. */
interface Layout extends Record<Part | 'row' | 'plane' | 'bytes', number> {
  readonly samples: Record<'before' | 'after' | 'share', number>[];
  readonly slices: number[];
}

export function layOut({ sliceSize, width, height, pattern }: TableShape, start: number): Layout {
  // Whole vectors of any width.
  const row = roundUp(width * FLOAT_BYTES, 64);
  const plane = row * height;
  let end = start;
  // The slack takes a vector that runs past the end, and keeps equal parts off the same cache sets.
  const take = (bytes: number): number => (end += roundUp(bytes, 64) + 192) - roundUp(bytes, 64) - 192;
  const samples = (bytes: number) => ({ before: take(bytes), after: take(bytes), share: take(bytes) });
  return {
    row,
    plane,
    samples: [samples(row), samples(height * FLOAT_BYTES)],
    input: take(sliceSize[0] * sliceSize[1] * FLOAT_BYTES),
    /** The two latest slices, resampled in x and y. */
    slices: [take(plane), take(plane)],
    share: take(FLOAT_BYTES),
    // For the running sum along z: the last `half` planes of square sums, each to be subtracted later.
    pastSquares: take(pattern.half * plane),
    placements: take(MOST_POINTS * placementSize * FLOAT_BYTES),
    descriptors: take(MOST_POINTS * surfSize * FLOAT_BYTES),
    table: take(depthOf(pattern) * plane),
    bytes: end - start,
  };
}

const between = (a: Vec, b: Vec, share: Vec): Vec => b.sub(a).mul(share).add(a);
const eachVector = (bytes: number, body: (x: Int) => void): void =>
  loop(bytes, body, vectorLanes() * FLOAT_BYTES);

/** Loops over one task's block of `most` indices out of `total`, starting up to `lead` earlier. */
function eachOfTask(
  task: Int,
  most: number,
  total: Int | number,
  body: (index: Int) => void,
  lead = 0,
): void {
  const own = task.mul(most);
  const first = own.sub(own.min(lead));
  loop(own.add(most).min(total).sub(first), (i) => body(first.add(i)));
}

/** Clamps `input` and resamples it in x and y, into the slice whose address is the argument. */
export function resampleSlice({ sliceSize, height, clamp }: TableShape, at: Layout, scope: TaskScope): void {
  const [xs, ys] = at.samples;
  const [slice, line] = [scope.argument(0), scope.scratch(sliceSize[0] * FLOAT_BYTES)];
  const clamped = (address: Int): Vec =>
    Vec.of(clamp[0]).atLeast(Vec.load(address, at.input)).atMost(clamp[1]).sub(Math.floor(clamp[0]));
  eachOfTask(scope.task, TASK_ROWS, height, (y) => {
    const entry = y.mul(FLOAT_BYTES);
    const [before, after] = [ys.before, ys.after].map((list) =>
      Int.load(entry, list).mul(sliceSize[0] * FLOAT_BYTES),
    );
    const share = Vec.loadSplat(entry, ys.share);
    eachVector(sliceSize[0] * FLOAT_BYTES, (x) =>
      between(clamped(before.add(x)), clamped(after.add(x)), share).store(line.add(x)),
    );
    eachVector(at.row, (x) => {
      const [left, right] = [xs.before, xs.after].map((list) =>
        Vec.gather((lane) => line.step(Int.load(x, list + lane * FLOAT_BYTES), FLOAT_BYTES)),
      );
      between(left, right, Vec.load(x, xs.share)).store(slice.step(y, at.row).add(x));
    });
  });
}

/** Adds plane `z` to the table, between two slices. `count` planes came before, the last at `previous`. */
export function addPlane(
  { height, pattern }: TableShape,
  at: Layout,
  { task, argument, scratch }: TaskScope,
): void {
  const [below, above, z, previous, count] = range(5).map(argument);
  const side = pattern.half;
  const [target, source] = [z, previous].map((index) => index.rem(depthOf(pattern)).mul(at.plane));
  const pastPlane = count.rem(side).mul(at.plane).add(at.pastSquares);
  // Scratch: a row of samples after `lead` zero bytes, running sums over x and y, and the last x sums.
  const lead = roundUp(side * FLOAT_BYTES, 64);
  const own = scratch(lead + (2 + side) * at.row);
  const [values, squares, pastLines] = range(3).map((i) => own.add(lead + i * at.row));
  eachVector(lead + (2 + side) * at.row, (x) => Vec.of(0).store(own.add(x)));
  const share = Vec.loadSplat(Int.of(at.share));
  const slide = (sum: Vec, term: Vec, past: Int): Vec => {
    const moved = sum.intAdd(term).intSub(Vec.load(past));
    term.store(past);
    return moved;
  };
  const addRow = (y: Int): void => {
    const [row, pastLine] = [y.mul(at.row), pastLines.step(y.rem(side), at.row)];
    eachVector(at.row, (x) => {
      const [a, b] = [below, above].map((slice) => Vec.load(slice.add(row).add(x)));
      // Slices are never negative, so truncating rounds.
      between(a, b, share).add(0.5).toInt().store(values.add(x));
    });
    eachVector(at.row, (x) => {
      const line = range(side)
        .map((back) => Vec.load(own.add(x), lead - back * FLOAT_BYTES))
        .reduce((a, b) => a.intAdd(b));
      const square = slide(Vec.load(squares.add(x)), line, pastLine.add(x));
      square.store(squares.add(x));
      when(task.mul(TASK_ROWS).below(y.add(1)), () => {
        const sample = row.add(x);
        slide(Vec.load(source.add(sample), at.table), square, pastPlane.add(sample)).store(
          target.add(sample),
          at.table,
        );
      });
    });
  };
  eachOfTask(task, TASK_ROWS, height, addRow, side - 1);
}

/** Computes half of a point's descriptor. The SIMD lanes are the four blocks on one side in x. */
function describePoint({ pattern }: TableShape, at: Layout, point: Int, upperX: number): void {
  const { offsets, half, reach } = pattern;
  const placement = point.mul(placementSize * FLOAT_BYTES);
  const entryOf = (axis: number): number => at.placements + axis * (placementSize / 3) * FLOAT_BYTES;
  const [x, y, z] = range(3).map((axis) => Vec.load(placement, entryOf(axis)).toInt().intLane(0));
  const offsetOf = (block: number, i: Int): Int =>
    range(blockSide).reduce(
      (found, n) => i.equals(n).choose(offsets[block * blockSide + n], found),
      Int.of(0),
    );
  const weightsOf = (axis: number, i: Int, blocks: number[]): Vec =>
    Vec.gather(
      blocks.map((block) => placement.step(i.add(block * blockSide + 1), FLOAT_BYTES)),
      entryOf(axis),
    );
  const [yBlocks, zBlocks] = [
    [0, 0, 1, 1],
    [0, 1, 0, 1],
  ];
  const endsOf = (sample: Int, i: Int, toBytes: (end: Int) => Int): Int[][] =>
    [0, half].map((shift) => [0, 1].map((block) => toBytes(sample.add(offsetOf(block, i)).add(shift - 1))));
  const sums = range(6).map(() => Vec.of(0));
  loop(blockSide, (k) => {
    const planes = endsOf(z, k, (end) => end.rem(depthOf(pattern)).mul(at.plane));
    loop(blockSide, (j) => {
      const rows = endsOf(y, j, (end) => end.mul(at.row).step(x.add(reach[0]), FLOAT_BYTES));
      const lines = rows.map((row) =>
        planes.map((plane) => range(LANES).map((n) => row[yBlocks[n]].add(plane[zBlocks[n]]))),
      );
      const rowWeights = weightsOf(1, j, yBlocks).mul(weightsOf(2, k, zBlocks));
      for (const i of range(blockSide).map((n) => n + upperX * blockSide)) {
        const cube = (highX: number, highY: number, highZ: number): Vec =>
          Vec.gather(lines[highY][highZ], at.table + (offsets[i] - offsets[0] + highX * half) * FLOAT_BYTES);
        // A box's three wavelets are signed sums of its cubes, and opposite cubes have opposite signs in each.
        const across = (a: number, b: number, c: number): Vec =>
          cube(a, b, c).intSub(cube(1 - a, 1 - b, 1 - c));
        const alone = [across(1, 0, 0), across(0, 1, 0), across(0, 0, 1)];
        const common = alone.reduce((sum, term) => sum.intSub(term), across(1, 1, 1));
        const weights = rowWeights.mul(Vec.loadSplat(placement, entryOf(0) + (i + 1) * FLOAT_BYTES));
        alone.forEach((term, axis) => {
          const response = common.intAdd(term).intAdd(term).intToFloat().mul(weights);
          sums[axis].set(sums[axis].add(response));
          sums[3 + axis].set(sums[3 + axis].add(response.abs()));
        });
      }
    });
  });
  const blockBytes = sums.length * FLOAT_BYTES;
  sums.forEach((sum, i) =>
    sum.store(
      point.mul(surfSize * FLOAT_BYTES),
      at.descriptors + upperX * LANES * blockBytes + i * FLOAT_BYTES,
      LANES,
      blockBytes,
    ),
  );
}

/** Computes the descriptors of the placed points. The argument is their number. */
export function describePoints(shape: TableShape, at: Layout, { task, argument }: TaskScope): void {
  withLanes(LANES, () =>
    eachOfTask(task, TASK_POINTS, argument(0), (point) =>
      range(2).forEach((side) => call({ point }, (given) => describePoint(shape, at, given.point, side))),
    ),
  );
}

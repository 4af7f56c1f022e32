// The scan is clamped, resampled and rounded plane by plane. The table holds, for the latest planes, the sum of
// the cube that ends at each sample.
import {
  FLOAT_BYTES,
  Int,
  LANES,
  PAGE_BYTES,
  VECTOR_BYTES,
  Vec,
  call,
  emitModule,
  loop,
  range,
} from '@tomokit/wasm-emit';
import { type SurfPattern, blockSide, placementSize, surfSize } from './surf-pattern.js';

interface TableShape {
  readonly sliceSize: readonly [number, number];
  /** Samples along x and y. */
  readonly width: number;
  readonly height: number;
  readonly clamp: readonly [number, number];
  readonly pattern: SurfPattern;
}

export const depthOf = ({ reach }: SurfPattern): number => reach[1] - reach[0] + 1;

/** Byte addresses and strides. */
function layOut({ sliceSize, width, height, pattern }: TableShape) {
  const row = Math.ceil(width / LANES) * VECTOR_BYTES;
  const plane = row * height;
  let end = 0;
  // The slack takes a vector that runs past the end, and keeps equal parts off the same cache sets.
  const take = (bytes: number): number => {
    const start = end;
    end += 64 * Math.ceil(bytes / 64 + 3);
    return start;
  };
  const samples = (bytes: number) => ({ before: take(bytes), after: take(bytes), share: take(bytes) });
  return {
    row,
    plane,
    samples: [samples(row), samples(height * FLOAT_BYTES)],
    input: take(sliceSize[0] * sliceSize[1] * FLOAT_BYTES),
    line: take(sliceSize[0] * FLOAT_BYTES),
    /** The two latest slices, resampled in x and y. */
    slices: [take(plane), take(plane)],
    share: take(FLOAT_BYTES),
    /** One row of samples, after as many zeros as a cube reaches back. */
    values: take(row + pattern.half * FLOAT_BYTES) + pattern.half * FLOAT_BYTES,
    // Sums slide: each gains the newest term and loses the one a cube's side before it, which these keep.
    squares: take(row),
    pastLines: take(pattern.half * row),
    pastSquares: take(pattern.half * plane),
    placement: take(placementSize * FLOAT_BYTES),
    descriptor: take(surfSize * FLOAT_BYTES),
    table: take(depthOf(pattern) * plane),
    pages: Math.ceil(end / PAGE_BYTES),
  };
}
type Layout = ReturnType<typeof layOut>;

const between = (a: Vec, b: Vec, share: Vec): Vec => b.sub(a).mul(share).add(a);

/** From `input` to one of `slices`. */
function resampleSlice({ sliceSize, height, clamp }: TableShape, at: Layout, slice: Int): void {
  const [xs, ys] = at.samples;
  const clamped = (address: Int): Vec =>
    Vec.of(clamp[0]).atLeast(Vec.load(address, at.input)).atMost(clamp[1]).sub(Math.floor(clamp[0]));
  loop(height, (y) => {
    const entry = y.mul(FLOAT_BYTES);
    const [before, after] = [ys.before, ys.after].map((list) =>
      Int.load(entry, list).mul(sliceSize[0] * FLOAT_BYTES),
    );
    const share = Vec.loadSplat(entry, ys.share);
    loop(
      sliceSize[0] * FLOAT_BYTES,
      (x) => between(clamped(before.add(x)), clamped(after.add(x)), share).store(x, at.line),
      VECTOR_BYTES,
    );
    loop(
      at.row,
      (x) => {
        const [left, right] = [xs.before, xs.after].map((list) =>
          Vec.gather(
            range(LANES).map((lane) => Int.load(x, list + lane * FLOAT_BYTES).mul(FLOAT_BYTES)),
            at.line,
          ),
        );
        between(left, right, Vec.load(x, xs.share)).store(slice.step(y, at.row).add(x));
      },
      VECTOR_BYTES,
    );
  });
}

/** Plane `z`, which lies between two slices. It is the `count`th to be added, and `previous` was the last. */
function addPlane(
  { height, pattern }: TableShape,
  at: Layout,
  [below, above, z, previous, count]: Int[],
): void {
  const side = pattern.half;
  const [target, source] = [z, previous].map((index) => index.rem(depthOf(pattern)).mul(at.plane));
  const pastPlane = count.rem(side).mul(at.plane);
  const eachVector = (bytes: number, body: (x: Int) => void): void => loop(bytes, body, VECTOR_BYTES);
  eachVector(at.row, (x) => Vec.of(0).store(x, at.squares));
  eachVector(side * at.row, (x) => Vec.of(0).store(x, at.pastLines));
  const share = Vec.loadSplat(Int.of(at.share));
  loop(height, (y) => {
    const [row, pastRow] = [y, y.rem(side)].map((index) => index.mul(at.row));
    eachVector(at.row, (x) => {
      const [a, b] = [below, above].map((slice) => Vec.load(slice.add(row).add(x)));
      // Slices are never negative, so truncating rounds.
      between(a, b, share).add(0.5).toInt().store(x, at.values);
    });
    const slide = (sum: Vec, term: Vec, past: Int, list: number): Vec => {
      const moved = sum.intAdd(term).intSub(Vec.load(past, list));
      term.store(past, list);
      return moved;
    };
    eachVector(at.row, (x) => {
      const line = range(side)
        .map((back) => Vec.load(x, at.values - back * FLOAT_BYTES))
        .reduce((a, b) => a.intAdd(b));
      const square = slide(Vec.load(x, at.squares), line, pastRow.add(x), at.pastLines);
      square.store(x, at.squares);
      const sample = row.add(x);
      const cube = slide(
        Vec.load(source.add(sample), at.table),
        square,
        pastPlane.add(sample),
        at.pastSquares,
      );
      cube.store(target.add(sample), at.table);
    });
  });
}

/** From `placement` to `descriptor`. The lanes are the four blocks on one side in x. */
function describePoint({ pattern }: TableShape, at: Layout, upperX: number): void {
  const { offsets, half, reach } = pattern;
  const entryOf = (axis: number): number => at.placement + axis * (placementSize / 3) * FLOAT_BYTES;
  const [x, y, z] = range(3).map((axis) => Vec.load(entryOf(axis)).toInt().intLane(0));
  const offsetOf = (block: number, i: Int): Int =>
    range(blockSide).reduce(
      (found, n) => i.equals(n).choose(offsets[block * blockSide + n], found),
      Int.of(0),
    );
  const weightsOf = (axis: number, i: Int, blocks: number[]): Vec =>
    Vec.gather(
      blocks.map((block) => i.add(block * blockSide + 1).mul(FLOAT_BYTES)),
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
        const weights = rowWeights.mul(Vec.loadSplat(Int.of(0), entryOf(0) + (i + 1) * FLOAT_BYTES));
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
    sum.store(Int.of(at.descriptor + upperX * LANES * blockBytes), i * FLOAT_BYTES, LANES, blockBytes),
  );
}

export interface SurfPrograms {
  readonly at: Layout;
  readonly modules: Record<'resampleSlice' | 'addPlane' | 'describePoint', WebAssembly.Module>;
}

export function emitSurfPrograms(shape: TableShape): SurfPrograms {
  const at = layOut(shape);
  const emit = (count: number, body: (parameters: Int[]) => void): WebAssembly.Module =>
    emitModule(count, () => body(range(count).map((local) => new Int(local))), { shared: false });
  const modules = {
    resampleSlice: emit(1, ([slice]) => resampleSlice(shape, at, slice)),
    addPlane: emit(5, (parameters) => addPlane(shape, at, parameters)),
    describePoint: emit(0, () => range(2).forEach((side) => call({}, () => describePoint(shape, at, side)))),
  };
  return { at, modules };
}

import {
  CACHE_LINE_BYTES,
  FLOAT_BYTES,
  Int,
  type IntLike,
  LANES,
  type Target,
  Vec,
  call,
  engine,
  lanesFor,
  loop,
  range,
  repeat,
  roundUp,
  vectorLanes,
  when,
  withLanes,
} from '@tomokit/wasm-emit';
import { GROUP_CHANNELS } from './split.js';

/** A product's rows are rounded up to a multiple of this. */
export const ROW_UNIT = 4;

/** The block of a product that is accumulated in registers. Weights are packed in panels of its width. */
export interface Panel {
  readonly lanes: number;
  readonly columns: number;
  /** Of one row. */
  readonly bytes: number;
  readonly rows: number;
  /** Tasks that share out the columns take multiples of this. */
  readonly partUnit: number;
}

export function panelFor({ lanes: mostLanes, registers }: Target, totalColumns: number): Panel {
  const lanes = lanesFor(totalColumns, mostLanes);
  const needed = Math.ceil(totalColumns / lanes);
  // A second vector halves the loads, which is not worth much padding.
  const vectors = mostLanes > LANES && [1, 3, 5].includes(needed) ? 1 : 2;
  const rows = Math.min(12, Math.floor((registers - vectors - 2) / vectors));
  const columns = vectors * lanes;
  return { lanes, columns, bytes: columns * FLOAT_BYTES, rows, partUnit: Math.max(columns, GROUP_CHANNELS) };
}

/** Rounds up to an odd number of cache lines, so that rows this far apart don't evict each other. */
export function spreadStride(bytes: number): number {
  return roundUp(bytes + CACHE_LINE_BYTES, 2 * CACHE_LINE_BYTES) - CACHE_LINE_BYTES;
}

/** The row stride in bytes for rows of `floats` values, padded where rows would evict each other. */
export const rowStrideOf = (floats: number): number =>
  floats % 128 ? floats * FLOAT_BYTES : spreadStride(floats * FLOAT_BYTES);

/** Addresses of what is applied after a product. `bias` is one row; the others have the product's layout. */
type Finish = Partial<Record<'bias' | 'residual' | 'mask', Int>>;

/**
 * Emits the bias, residual and mask for adjacent vectors, which start `column` bytes into a row and `cell`
 * bytes into the product. V8 pairs two loads only if no other access lies between them.
 */
export function finished(sums: Vec[], { bias, residual, mask }: Finish, column: Int, cell: Int): Vec[] {
  const apply = (start: Int | undefined, combine: (sum: Vec, operand: Vec) => Vec): void => {
    if (start) sums = sums.map((sum, j) => combine(sum, Vec.load(start, j * sum.lanes * FLOAT_BYTES)));
  };
  apply(bias?.add(column), (sum, term) => sum.add(term));
  apply(residual?.add(cell), (sum, term) => sum.add(term));
  apply(mask?.add(cell), (sum, condition) => sum.and(condition.above(0)));
  return sums;
}

/** Strides are in bytes. Rows and columns are rounded up to whole units and panels, which must exist in memory. */
interface Multiplication {
  readonly panel: Panel;
  readonly rows: IntLike;
  readonly columns: IntLike;
  /** At least 1. */
  readonly depth: IntLike;
  readonly a: { readonly address: Int; readonly rowStride: number; readonly depthStride: number };
  readonly b: { readonly address: Int; readonly panelStride: number; readonly depthStride: number };
  readonly c: { readonly address: Int; readonly rowStride: number };
  /** Applies ReLU to `a` as it is read. */
  readonly relu?: boolean;
  /** Applies ReLU last, which costs far less than as the next product reads. */
  readonly reluOutput?: boolean;
  readonly accumulate?: boolean;
  readonly finish?: Finish;
  /** Completes each block of rows before the next, so that `a` and `c` can stream through memory. */
  readonly streams?: boolean;
  /** Turns on prefetching of `b`, whose panels must be contiguous. The value is an upper bound on `rows`. */
  readonly fetchesFor?: number;
}

/** Covers rows with whole blocks, and what is left with one smaller block. */
function inRowBlocks(rows: IntLike, most: number, body: (row: Int, count: number) => void): void {
  const all = Int.of(rows)
    .add(ROW_UNIT - 1)
    .and(-ROW_UNIT);
  const left = all.rem(most);
  const whole = all.sub(left);
  loop(whole, (row) => body(row, most), most);
  const rests = (
    typeof rows === 'number' ? [roundUp(rows, ROW_UNIT)] : range(most).map((i) => i * ROW_UNIT)
  ).map((count) => count % most);
  for (const rest of new Set(rests)) if (rest) when(left.equals(rest), () => body(whole, rest));
}

/** Emits c = a·b, the inner loop of every product and convolution. */
export function multiply(multiplication: Multiplication): void {
  const { panel, rows, columns, depth, a, b, c, relu, reluOutput, accumulate, finish, streams, fetchesFor } =
    multiplication;
  const [vectorBytes, panelVectors] = [panel.lanes * FLOAT_BYTES, panel.columns / panel.lanes];
  // Each block of rows prefetches its share of the next panel.
  const fetchStep = fetchesFor && Math.ceil(panel.bytes / Math.ceil(fetchesFor / panel.rows));
  call({ rows, columns, depth, left: a.address, right: b.address, out: c.address, ...finish }, (given) => {
    const block = (row: Int, count: number, column: Int, panels: number, ahead?: Int): void => {
      const left = given.left.step(row, a.rowStride);
      const right = given.right.step(column.div(panel.columns), b.panelStride);
      const end = right.step(given.depth, b.depthStride);
      const cell = row.mul(c.rowStride).step(column, FLOAT_BYTES);
      const out = given.out.add(cell);
      const vectors = range(panels * panelVectors);
      const offset = (i: number, j: number): number => i * c.rowStride + j * vectorBytes;
      const sums = range(count).map((i) =>
        vectors.map((j) => (accumulate ? Vec.load(out, offset(i, j)) : Vec.of(0))),
      );
      repeat(() => {
        const weights = vectors.map((j) =>
          Vec.load(right, Math.floor(j / panelVectors) * b.panelStride + (j % panelVectors) * vectorBytes),
        );
        sums.forEach((line, i) => {
          const loaded = Vec.loadSplat(left, i * a.rowStride);
          const value = relu ? loaded.atLeast(0) : loaded;
          line.forEach((sum, j) => sum.set(value.mulAdd(weights[j], sum)));
        });
        if (ahead && fetchStep) {
          for (let at = 0; at < fetchStep; at += CACHE_LINE_BYTES) ahead.prefetch(at);
          ahead.set(ahead.add(fetchStep));
        }
        left.set(left.add(a.depthStride));
        right.set(right.add(b.depthStride));
        return right.below(end);
      });
      sums.forEach((line, i) =>
        finished(line, given, column.mul(FLOAT_BYTES), cell.add(offset(i, 0))).forEach((value, j) =>
          (reluOutput ? value.atLeast(0) : value).store(out, offset(i, j)),
        ),
      );
    };
    const eachBlock = (body: (row: Int, count: number) => void): void =>
      inRowBlocks(typeof rows === 'number' ? rows : given.rows, panel.rows, body);
    const eachStrip = (body: (column: Int, panels: number) => void): void => {
      if (!engine.pairsVectors || panel.rows > ROW_UNIT)
        return loop(given.columns, (column) => body(column, 1), panel.columns);
      const paired = given.columns.add(panel.columns - 1).and(-2 * panel.columns);
      loop(paired, (column) => body(column, 2), 2 * panel.columns);
      when(paired.below(given.columns), () => body(paired, 1));
    };
    withLanes(panel.lanes, () => {
      if (streams)
        return eachBlock((row, count) => eachStrip((column, panels) => block(row, count, column, panels)));
      eachStrip((column, panels) => {
        const ahead = fetchStep
          ? given.right.step(column.div(panel.columns).add(1), b.panelStride)
          : undefined;
        eachBlock((row, count) => block(row, count, column, panels, ahead));
      });
    });
  });
}

/** A matrix of weights as it lies in a tensor. Strides are in floats. */
export interface WeightLayout {
  readonly depth: number;
  readonly columns: number;
  readonly depthStride: number;
  readonly columnStride: number;
}

/** Loads a vector's columns of one row. Past the last column it gives values that are never stored. */
export function loadWeights({ columns, columnStride }: WeightLayout, row: Int, column: Int): Vec {
  if (columnStride === 1) return Vec.load(row.step(column, FLOAT_BYTES));
  const stride = columnStride * FLOAT_BYTES;
  if (columns % vectorLanes())
    return Vec.gather((lane) => row.step(column.add(lane).min(columns - 1), stride));
  const first = row.step(column.min(columns - vectorLanes()), stride);
  return Vec.gather((lane) => first.add(lane * stride));
}

/** Emits the zeroing of sums that `multiply` will add to. */
export function clear(address: Int, bytes: number): void {
  call({ address }, (given) =>
    loop(bytes, (offset) => Vec.of(0).store(given.address.add(offset)), vectorLanes() * FLOAT_BYTES),
  );
}

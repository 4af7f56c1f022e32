import {
  FLOAT_BYTES,
  Int,
  type IntLike,
  LANES,
  VECTOR_BYTES,
  Vec,
  call,
  engine,
  loop,
  range,
  repeat,
  when,
} from '@tomokit/wasm-emit';
import { CACHE_LINE_BYTES, roundUp } from '../run/heap.js';

/** The largest block of sums that V8 keeps in registers. */
export const BLOCK_ROWS = 4;
const PANEL_VECTORS = 2;
export const PANEL_COLUMNS = PANEL_VECTORS * LANES;
export const PANEL_BYTES = PANEL_COLUMNS * FLOAT_BYTES;

/** The next odd number of cache lines. Rows that far apart do not evict each other. */
export function spreadStride(bytes: number): number {
  return roundUp(bytes + CACHE_LINE_BYTES, 2 * CACHE_LINE_BYTES) - CACHE_LINE_BYTES;
}

/** Addresses of what is applied to a product: `bias` has one row, and the others lie as the product does. */
type Finish = Partial<Record<'bias' | 'residual' | 'mask', Int>>;

/**
 * Emits the finishing of neighbouring vectors, which start `column` bytes into a row and `cell` bytes into the
 * product. V8 pairs two loads only if no other access lies between them.
 */
export function finished(sums: Vec[], { bias, residual, mask }: Finish, column: Int, cell: Int): Vec[] {
  const apply = (start: Int | undefined, combine: (sum: Vec, operand: Vec) => Vec): void => {
    if (start) sums = sums.map((sum, j) => combine(sum, Vec.load(start, j * VECTOR_BYTES)));
  };
  apply(bias?.add(column), (sum, term) => sum.add(term));
  apply(residual?.add(cell), (sum, term) => sum.add(term));
  apply(mask?.add(cell), (sum, condition) => sum.and(condition.above(0)));
  return sums;
}

/** Strides are in bytes. Rows and columns are rounded up to whole blocks, which must exist in memory. */
interface Multiplication {
  readonly rows: IntLike;
  readonly columns: IntLike;
  /** At least 1. */
  readonly depth: IntLike;
  readonly a: { readonly address: Int; readonly rowStride: number; readonly depthStride: number };
  readonly b: { readonly address: Int; readonly panelStride: number; readonly depthStride: number };
  readonly c: { readonly address: Int; readonly rowStride: number };
  /** Applies ReLU to `a` as it is read. */
  readonly relu?: boolean;
  readonly accumulate?: boolean;
  readonly finish?: Finish;
  /** Completes each block of rows before the next, so that `a` and `c` can stream through memory. */
  readonly streams?: boolean;
}

/** Emits c = a·b, the inner loop of every product and convolution. */
export function multiply(multiplication: Multiplication): void {
  const { rows, columns, depth, a, b, c, relu, accumulate, finish, streams } = multiplication;
  call({ rows, columns, depth, left: a.address, right: b.address, out: c.address, ...finish }, (given) => {
    const block = (row: Int, column: Int, panels: number): void => {
      const left = given.left.step(row, a.rowStride);
      const right = given.right.step(column.div(PANEL_COLUMNS), b.panelStride);
      const end = right.step(given.depth, b.depthStride);
      const cell = row.mul(c.rowStride).step(column, FLOAT_BYTES);
      const out = given.out.add(cell);
      const vectors = range(panels * PANEL_VECTORS);
      const offset = (i: number, j: number): number => i * c.rowStride + j * VECTOR_BYTES;
      const sums = range(BLOCK_ROWS).map((i) =>
        vectors.map((j) => (accumulate ? Vec.load(out, offset(i, j)) : Vec.of(0))),
      );
      repeat(() => {
        const weights = vectors.map((j) =>
          Vec.load(right, Math.floor(j / PANEL_VECTORS) * b.panelStride + (j % PANEL_VECTORS) * VECTOR_BYTES),
        );
        sums.forEach((line, i) => {
          const loaded = Vec.loadSplat(left, i * a.rowStride);
          const value = relu ? loaded.atLeast(0) : loaded;
          line.forEach((sum, j) => sum.set(value.mulAdd(weights[j], sum)));
        });
        left.set(left.add(a.depthStride));
        right.set(right.add(b.depthStride));
        return right.below(end);
      });
      sums.forEach((line, i) =>
        finished(line, given, column.mul(FLOAT_BYTES), cell.add(offset(i, 0))).forEach((value, j) =>
          value.store(out, offset(i, j)),
        ),
      );
    };
    const eachRow = (body: (row: Int) => void): void => loop(given.rows, body, BLOCK_ROWS);
    const eachStrip = (body: (column: Int, panels: number) => void): void => {
      if (!engine.pairsVectors) return loop(given.columns, (column) => body(column, 1), PANEL_COLUMNS);
      const paired = given.columns.add(PANEL_COLUMNS - 1).and(-2 * PANEL_COLUMNS);
      loop(paired, (column) => body(column, 2), 2 * PANEL_COLUMNS);
      when(paired.below(given.columns), () => body(paired, 1));
    };
    if (streams) eachRow((row) => eachStrip((column, panels) => block(row, column, panels)));
    else eachStrip((column, panels) => eachRow((row) => block(row, column, panels)));
  });
}

/** A matrix of weights as it lies in a tensor. Strides are in floats. */
export interface WeightLayout {
  readonly depth: number;
  readonly columns: number;
  readonly depthStride: number;
  readonly columnStride: number;
}

/** Loads four columns of one row. Past the last column it gives values that are never stored. */
export function loadWeights({ columns, columnStride }: WeightLayout, row: Int, column: Int): Vec {
  if (columnStride === 1) return Vec.load(row.step(column, FLOAT_BYTES));
  return Vec.gather(
    range(LANES).map((i) => row.step(column.add(i).min(columns - 1), columnStride * FLOAT_BYTES)),
  );
}

/** Emits the zeroing of sums that `multiply` will add to. */
export function clear(address: Int, bytes: number): void {
  call({ address }, (given) =>
    loop(bytes, (offset) => Vec.of(0).store(given.address.add(offset)), VECTOR_BYTES),
  );
}

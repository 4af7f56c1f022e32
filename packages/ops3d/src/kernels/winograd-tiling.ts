import type { WinogradSpan } from './winograd.js';

/** The sizes by which a tiling is chosen. */
export interface Convolution {
  readonly batch: number;
  /** The output's size, as z, y, x. */
  readonly size: readonly number[];
  readonly taps: readonly number[];
  /** Default 1. */
  readonly strides?: readonly number[];
  readonly inputs: number;
  readonly outputs: number;
}

/** How a convolution's output is cut into tiles. Each list is for z, y and x. */
export interface Tiling {
  /** The filter's sides. */
  readonly taps: readonly number[];
  readonly strides: readonly number[];
  readonly spans: readonly WinogradSpan[];
  /** The size of a tile in the output. */
  readonly sides: readonly number[];
  readonly counts: readonly number[];
  /** Values in a transformed tile: one matrix product is made for each. */
  readonly points: number;
}

/** The choice with the lowest cost; the first one if several tie. */
export function cheapest<Choice>(choices: readonly Choice[], costOf: (choice: Choice) => number): Choice {
  const costs = choices.map(costOf);
  return choices[costs.indexOf(Math.min(...costs))];
}

const productOf = (values: readonly number[]): number => values.reduce((a, b) => a * b);

/** The cheapest tiling by a backend's own measure, with its number of tiles in the whole batch. */
export function chooseTiling(
  { batch, size, taps, strides = [1, 1, 1] }: Convolution,
  spanChoices: readonly (readonly WinogradSpan[])[],
  costOf: (points: number, tiles: number) => number,
): { tiling: Tiling; tiles: number } {
  const choices = spanChoices.map((spans) => {
    const sides = spans.map((span, axis) => (span - taps[axis]) / strides[axis] + 1);
    const counts = size.map((length, axis) => Math.ceil(length / sides[axis]));
    const tiling = { taps, strides, spans, sides, counts, points: productOf(spans) };
    return { tiling, tiles: batch * productOf(counts) };
  });
  return cheapest(choices, ({ tiling, tiles }) => costOf(tiling.points, tiles));
}

/** A list of rows. */
export type Matrix = readonly (readonly number[])[];

/** The matrix with its rows as columns. */
export const transposed = (matrix: Matrix): Matrix => matrix[0].map((_, j) => matrix.map((row) => row[j]));

/** One axis of a correlation as `output · ((filter · taps) ⊙ (input · samples))`. */
export interface WinogradMatrices {
  readonly input: Matrix;
  readonly filter: Matrix;
  readonly output: Matrix;
}

/**
 * By span: the polynomials are evaluated at ± each of these, at infinity, and for an even span at 0.
 * For 6, the usual 1 and 2 would give nine times the rounding error in three dimensions.
 */
const positiveNodes = {
  3: [1],
  4: [1],
  5: [3 / 8, 5 / 4],
  6: [5 / 8, 3 / 2],
  7: [1 / 4, 7 / 8, 7 / 4],
  8: [1 / 2, 1, 2],
};

/** How many samples a tile reads along an axis, which is also how many products it takes. */
export type WinogradSpan = keyof typeof positiveNodes;
/** The spans that `winogradMatrices` has, rising. */
export const winogradSpans: readonly WinogradSpan[] = [3, 4, 5, 6, 7, 8];

/** The coefficients of Π(x − root), lowest power first. */
function polynomialWith(roots: readonly number[]): number[] {
  return roots.reduce((lower, root) => [...lower, 0].map((c, i) => (lower[i - 1] ?? 0) - root * c), [1]);
}

/** Toom and Cook's matrices for `span − taps + 1` outputs (see Lavin and Gray, CVPR 2016). */
export function winogradMatrices(span: WinogradSpan, taps: number): WinogradMatrices {
  const nodes = [...(span % 2 ? [] : [0]), ...positiveNodes[span].flatMap((node) => [node, -node])];
  const others = (node: number): number[] => nodes.filter((other) => other !== node);
  const powers = (count: number): number[][] => {
    const exponents = [...Array(count).keys()];
    return [
      ...nodes.map((node) => exponents.map((i) => node ** i)),
      exponents.map((i) => +(i === count - 1)),
    ];
  };
  const scales = [...nodes.map((node) => others(node).reduce((all, other) => all * (node - other), 1)), 1];
  const outputs = powers(span - taps + 1);
  return {
    input: [...nodes.map((node) => [...polynomialWith(others(node)), 0]), polynomialWith(nodes)],
    filter: powers(taps).map((row, i) => row.map((power) => power / scales[i])),
    output: outputs[0].map((_, i) => outputs.map((row) => row[i])),
  };
}

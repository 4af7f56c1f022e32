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
  1: [],
  3: [1],
  4: [1],
  5: [3 / 8, 5 / 4],
  6: [5 / 8, 3 / 2],
  7: [1 / 4, 7 / 8, 7 / 4],
  8: [1 / 2, 1, 2],
};

/** How many samples a tile reads along an axis, which is also how many products it takes. */
export type WinogradSpan = keyof typeof positiveNodes;

/** The spans that `winogradMatrices` has for a filter's side and stride, rising. */
export function winogradSpans(taps: number, stride = 1): readonly WinogradSpan[] {
  if (stride > 1) return stride === 2 && taps === 3 ? [5, 7] : [];
  return taps === 1 ? [1] : taps <= 3 ? [3, 4, 5, 6, 7, 8] : [];
}

/** The coefficients of Π(x − root), lowest power first. */
function polynomialWith(roots: readonly number[]): number[] {
  return roots.reduce((lower, root) => [...lower, 0].map((c, i) => (lower[i - 1] ?? 0) - root * c), [1]);
}

/** At stride 2, the outer two of three taps meet the even samples as a filter of two, and the middle one the odd. */
function halvingMatrices(span: number): WinogradMatrices {
  const sides = (span - 1) / 2;
  const { input, filter, output } = winogradMatrices((sides + 1) as WinogradSpan, 2);
  const unit = (length: number, at: number): number[] => Array.from({ length }, (_, i) => +(i === at));
  const onEven = (row: readonly number[]): number[] => row.flatMap((value) => [value, 0]).slice(0, -1);
  return {
    input: [...input.map(onEven), ...output.map((_, i) => unit(span, 2 * i + 1))],
    filter: [...filter.map(onEven), ...output.map(() => unit(3, 1))],
    output: output.map((row, i) => [...row, ...unit(sides, i)]),
  };
}

/** Toom and Cook's matrices for `(span − taps) / stride + 1` outputs (see Lavin and Gray, CVPR 2016). */
export function winogradMatrices(span: WinogradSpan, taps: number, stride = 1): WinogradMatrices {
  if (stride === 2) return halvingMatrices(span);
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

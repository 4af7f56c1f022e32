import { type Matrix, transposed } from '@tomokit/ops3d/kernels';
import type { Vec } from '@tomokit/wasm-emit';

/** A multiplication that is put off, so that a later addition can absorb it. */
interface Term {
  readonly value: Vec;
  readonly factor: number;
}

function sumOf(terms: readonly Term[]): Term {
  const present = terms.filter(({ factor }) => factor);
  const first = present.find(({ factor }) => factor === 1) ?? present[0];
  const value = present.reduce((sum, term) => {
    const ratio = term.factor / first.factor;
    if (term === first) return sum;
    if (Math.abs(ratio) !== 1) return term.value.mulAdd(ratio, sum);
    return ratio > 0 ? sum.add(term.value) : sum.sub(term.value);
  }, first.value);
  return { value, factor: first.factor };
}

/** Whether a row and the next differ only in some of their signs. */
function startsPair(matrix: Matrix, i: number): boolean {
  const ratios = new Set(matrix[i]?.map((c, j) => matrix[i + 1]?.[j] / c));
  // Two zeros give NaN.
  ratios.delete(NaN);
  return ratios.size === 2 && ratios.has(1) && ratios.has(-1) && !startsPair(matrix, i - 1);
}

/** Emits matrix · inputs. Winograd's rows or columns come in ± pairs, and a pair shares its sums. */
export function applyMatrix(
  matrix: Matrix,
  inputs: readonly Vec[],
  emitRow: (value: Vec, row: number) => void,
): void {
  const columns = transposed(matrix);
  const values = inputs.map((input, j) => {
    if (startsPair(columns, j)) return input.add(inputs[j + 1]);
    return startsPair(columns, j - 1) ? inputs[j - 1].sub(input) : input;
  });
  const termsOf = (row: readonly number[]): Term[] =>
    row.map((c, j) => {
      if (startsPair(columns, j)) return { value: values[j], factor: (c + row[j + 1]) / 2 };
      return { value: values[j], factor: startsPair(columns, j - 1) ? (row[j - 1] - c) / 2 : c };
    });
  const finish = (terms: Term[], row: number): void => {
    const { value, factor } = sumOf(terms);
    emitRow(factor === 1 ? value : value.mul(factor), row);
  };

  for (let i = 0; i < matrix.length; i++) {
    if (!startsPair(matrix, i)) {
      finish(termsOf(matrix[i]), i);
      continue;
    }
    const [same, opposite] = [1, -1].map((sign) =>
      sumOf(termsOf(matrix[i].map((c, j) => (c + sign * matrix[i + 1][j]) / 2))),
    );
    finish([same, opposite], i);
    finish([same, { ...opposite, factor: -opposite.factor }], ++i);
  }
}

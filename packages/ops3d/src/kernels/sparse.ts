/** A sparse matrix in CSR form: row `r` has the entries from `starts[r]` up to `starts[r + 1]`. */
export interface SparseMatrix {
  readonly columnCount: number;
  readonly starts: Int32Array;
  readonly columns: Int32Array;
  readonly weights: Float32Array;
}

/** A matrix with the same number of entries in every row. */
export function evenRows(
  columns: Int32Array,
  weights: Float32Array,
  perRow: number,
  columnCount: number,
): SparseMatrix {
  const starts = new Int32Array(columns.length / perRow + 1);
  for (let row = 0; row < starts.length; row++) starts[row] = row * perRow;
  return { columnCount, starts, columns, weights };
}

export function rowOfEachEntry({ starts, columns }: SparseMatrix): Int32Array {
  const rows = new Int32Array(columns.length);
  for (let row = 0; row < starts.length - 1; row++)
    for (let entry = starts[row]; entry < starts[row + 1]; entry++) rows[entry] = row;
  return rows;
}

export function transposeSparse(matrix: SparseMatrix): SparseMatrix {
  const entries = matrix.columns.length;
  const starts = new Int32Array(matrix.columnCount + 1);
  for (let entry = 0; entry < entries; entry++) starts[matrix.columns[entry] + 1]++;
  for (let row = 1; row < starts.length; row++) starts[row] += starts[row - 1];

  const next = starts.slice();
  const oldRows = rowOfEachEntry(matrix);
  const columns = new Int32Array(entries);
  const weights = new Float32Array(entries);
  for (let entry = 0; entry < entries; entry++) {
    const place = next[matrix.columns[entry]]++;
    columns[place] = oldRows[entry];
    weights[place] = matrix.weights[entry];
  }
  return { columnCount: matrix.starts.length - 1, starts, columns, weights };
}

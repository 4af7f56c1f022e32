import { TomokitError } from '@tomokit/volume';

/** The latent grid is a cube of this side, centred on 0, in the network's coordinates. */
export const gridSpan = 1.101;

const span32 = Math.fround(gridSpan);

/** From 0 up to 1, rounded as 32-bit arithmetic rounds, so that points fall in the authors' cells. */
function acrossGrid(coordinate: number): number {
  const share = Math.fround(Math.fround(coordinate / span32) + 0.5);
  if (Number.isNaN(share)) throw new TomokitError('bad-argument', 'a position is not a number');
  return share >= 1 ? 0.999 : share < 0 ? 0 : share;
}

export function countPositions(positions: Float32Array): number {
  if (!positions?.length || positions.length % 3 !== 0) {
    throw new TomokitError('bad-argument', 'positions come as one or more x, y, z triples');
  }
  return positions.length / 3;
}

/** The cell that each point is written to, with x fastest. */
export function cellsOf(positions: Float32Array, gridSize: number): Int32Array {
  const cells = new Int32Array(countPositions(positions));
  for (let n = 0; n < cells.length; n++)
    for (let axis = 2; axis >= 0; axis--) {
      cells[n] = cells[n] * gridSize + Math.floor(acrossGrid(positions[3 * n + axis]) * gridSize);
    }
  return cells;
}

/**
 * The continuous indices that queries read. They put the first and last cells on the cube's faces,
 * up to half a cell from where points are written. The authors' weights depend on that.
 */
export function readingIndices(positions: Float32Array, gridSize: number): Float32Array {
  const indices = new Float32Array(positions.length);
  for (let i = 0; i < indices.length; i++) indices[i] = acrossGrid(positions[i]) * (gridSize - 1);
  return indices;
}

import { type Grid, type Vec3, type WorldPoint, applyAffine, spacingMm } from '@tomokit/volume';
import type { Runs } from './intensity.js';
import { type Span, longestSpan } from './span.js';

/** A slice's rows in rising order: each one's number, its first column and its last. */
type Rows = number[];

/** The array axis nearest to head-foot. */
function axialAxis({ affine }: Grid): number {
  const shares = spacingMm(affine).map((stepMm, axis) => Math.abs(affine[8 + axis]) / stepMm);
  return shares.lastIndexOf(Math.max(...shares));
}

function slicesOf({ size: [nx, ny] }: Grid, runs: Runs, axis: number): Map<number, Rows> {
  const slices = new Map<number, Rows>();
  // Runs come in the order of storage, in which both rows and columns rise.
  function add(slice: number, row: number, first: number, last: number): void {
    const rows = slices.get(slice);
    if (!rows) slices.set(slice, [row, first, last]);
    else if (rows[rows.length - 3] === row) rows[rows.length - 1] = last;
    else rows.push(row, first, last);
  }
  for (let run = 0; run < runs.length; run += 2) {
    const line = Math.floor(runs[run] / nx);
    const x = runs[run] - line * nx;
    const y = line % ny;
    const z = (line - y) / ny;
    const last = x + runs[run + 1] - 1;
    if (axis === 2) add(z, y, x, last);
    else if (axis === 1) add(y, z, x, last);
    else for (let slice = x; slice <= last; slice++) add(slice, z, y, y);
  }
  return slices;
}

/** The places in `rows` of the corners of their convex hull on one side: 1 for first columns, 2 for last. */
function hullSide(rows: Rows, side: 1 | 2): number[] {
  const corners: number[] = [];
  for (let c = 0; c < rows.length; c += 3) {
    while (corners.length > 1) {
      const a = corners[corners.length - 2];
      const b = corners[corners.length - 1];
      const bulge =
        (rows[b + side] - rows[a + side]) * (rows[c] - rows[a]) -
        (rows[c + side] - rows[a + side]) * (rows[b] - rows[a]);
      if (side === 1 ? bulge < 0 : bulge > 0) break;
      corners.pop();
    }
    corners.push(c);
  }
  return corners;
}

/** Exact, between voxel centres. Both end at corners of slices' convex hulls, so only those are tried. */
export function diametersOf(grid: Grid, runs: Runs): { maxDiameter: Span; maxAxialDiameter: Span } {
  const axis = axialAxis(grid);
  const corners: WorldPoint[] = [];
  let maxAxialDiameter: Span | undefined;
  for (const [slice, rows] of slicesOf(grid, runs, axis)) {
    const hull: WorldPoint[] = [];
    for (const side of [1, 2] as const)
      for (const at of hullSide(rows, side)) {
        const [row, column] = [rows[at], rows[at + side]];
        const voxel: Vec3 =
          axis === 2 ? [column, row, slice] : axis === 1 ? [column, slice, row] : [slice, column, row];
        hull.push(applyAffine(grid.affine, voxel));
      }
    maxAxialDiameter = longestSpan(hull, maxAxialDiameter);
    corners.push(...hull);
  }
  return { maxDiameter: longestSpan(corners, maxAxialDiameter), maxAxialDiameter: maxAxialDiameter! };
}

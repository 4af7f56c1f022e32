import { type Grid, type Vec3, type WorldPoint, applyAffine, spacingMm } from '@tomokit/volume';
import { type Span, longestSpan } from './span.js';

/** The array axis nearest to head-foot. */
export function axialAxis({ affine }: Grid): number {
  const shares = spacingMm(affine).map((stepMm, axis) => Math.abs(affine[8 + axis]) / stepMm);
  return shares.lastIndexOf(Math.max(...shares));
}

/** Adds a point to one side of a convex hull, which lists each corner's row and column. */
function extendSide(side: number[], row: number, column: number, outwards: 1 | -1): void {
  for (let end = side.length; end >= 4; end -= 2) {
    const bulge =
      (side[end - 1] - side[end - 3]) * (row - side[end - 4]) -
      (column - side[end - 3]) * (side[end - 2] - side[end - 4]);
    if (outwards * bulge > 0) break;
    side.pop();
    side.pop();
  }
  side.push(row, column);
}

/** The convex hull of a label in one slice, built from its voxels in the order of storage. */
export class SliceHull {
  readonly #left: number[] = [];
  readonly #right: number[] = [];
  #row = -1;
  #last = 0;

  add(row: number, first: number, last: number): void {
    if (row !== this.#row) {
      if (this.#row >= 0) extendSide(this.#right, this.#row, this.#last, 1);
      extendSide(this.#left, row, first, -1);
      this.#row = row;
    }
    this.#last = last;
  }

  /** The hull's corners, as a flat list of row, column pairs. */
  corners(): number[] {
    return [...this.#left, ...this.#right, this.#row, this.#last];
  }
}

/** The exact diameters between voxel centres, which end at hull corners. `hulls` is sparse, by slice. */
export function diametersOf(
  grid: Grid,
  hulls: readonly SliceHull[],
): { maxDiameter: Span; maxAxialDiameter: Span } {
  const axis = axialAxis(grid);
  const all: WorldPoint[] = [];
  let maxAxialDiameter: Span | undefined;
  hulls.forEach((hull, slice) => {
    const corners = hull.corners();
    const points: WorldPoint[] = [];
    for (let i = 0; i < corners.length; i += 2) {
      const [row, column] = [corners[i], corners[i + 1]];
      const voxel: Vec3 =
        axis === 2 ? [column, row, slice] : axis === 1 ? [column, slice, row] : [slice, column, row];
      points.push(applyAffine(grid.affine, voxel));
    }
    maxAxialDiameter = longestSpan(points, maxAxialDiameter);
    all.push(...points);
  });
  return { maxDiameter: longestSpan(all, maxAxialDiameter), maxAxialDiameter: maxAxialDiameter! };
}

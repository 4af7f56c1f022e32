// How thick a case's labels are, and where they lie.
import { type LabelMap, type Vec3, perAxis, spacingMm } from '@tomokit/volume';
import { forEachRun } from '@tomokit/volume/internal';

/** The mean and standard deviation of a label's voxel positions, relative to the scan's centre. */
export interface Place {
  readonly centreMm: Vec3;
  readonly spreadMm: Vec3;
}

interface Shape extends Place {
  /** Its volume over the area of its voxels' outer faces. */
  readonly thicknessMm: number;
}

/** By label, for those that a case holds. */
export type Shapes = readonly (Shape | undefined)[];

/** The map is in RAS order. */
export function measureShapes(labels: LabelMap, count: number): Shapes {
  const { data, size } = labels;
  const [row, slice, sideMm] = [size[0], size[0] * size[1], spacingMm(labels.affine)];
  const sums = Array.from({ length: count }, () => ({
    voxels: 0,
    faces: 0,
    places: [0, 0, 0],
    squares: [0, 0, 0],
  }));
  forEachRun(labels, ({ label, x, y, z, length }) => {
    if (label >= count) return;
    const [sum, start] = [sums[label], x + row * y + slice * z];
    let [alongY, alongZ] = [0, 0];
    for (let i = start; i < start + length; i++) {
      alongY += +(y === 0 || data[i - row] !== label);
      alongZ += +(z === 0 || data[i - slice] !== label);
    }
    sum.voxels += length;
    sum.faces += 2 * (1 / sideMm[0] + alongY / sideMm[1] + alongZ / sideMm[2]);
    [x, y, z].forEach((first, axis) => {
      const extent = axis ? 1 : length;
      const middle = first + (extent - size[axis]) / 2;
      sum.places[axis] += length * middle;
      sum.squares[axis] += length * (middle ** 2 + extent ** 2 / 12);
    });
  });
  return sums.map(({ voxels, faces, places, squares }) => {
    const centreMm = perAxis((axis) => (sideMm[axis] * places[axis]) / voxels);
    const spreadMm = perAxis((axis) =>
      Math.sqrt((sideMm[axis] ** 2 * squares[axis]) / voxels - centreMm[axis] ** 2),
    );
    return voxels > 0 ? { thicknessMm: voxels / faces, centreMm, spreadMm } : undefined;
  });
}

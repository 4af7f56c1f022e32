import { type Grid, isSameGrid, multiplyAffines, perAxis, scalingAffine, spacingMm } from '@tomokit/volume';

/** Whether `grid` is the scan's field of view, with the same centre and axes, at some isotropic spacing. */
export function isRespaced(grid: Grid, scan: Grid): boolean {
  const [sideMm] = spacingMm(grid.affine);
  const scale = perAxis((axis) => sideMm / spacingMm(scan.affine)[axis]);
  const spans = perAxis((axis) => Math.max(1, scan.size[axis] / scale[axis]));
  const shift = perAxis((axis) => (scan.size[axis] - 1 - (grid.size[axis] - 1) * scale[axis]) / 2);
  return (
    spans.every((voxels, axis) => Math.abs(voxels - grid.size[axis]) < 0.51) &&
    isSameGrid(grid, { size: grid.size, affine: multiplyAffines(scan.affine, scalingAffine(scale, shift)) })
  );
}

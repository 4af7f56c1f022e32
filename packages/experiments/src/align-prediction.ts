import {
  type Finding,
  type Grid,
  type LabelMap,
  isSameGrid,
  multiplyAffines,
  perAxis,
  reorientLike,
  resampleLabels,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';

/** Whether `grid` is the scan's own field of view, with the same centre and axes, cut into cubes of another size. */
function isRespaced(grid: Grid, scan: Grid): boolean {
  const [sideMm] = spacingMm(grid.affine);
  const scale = perAxis((axis) => sideMm / spacingMm(scan.affine)[axis]);
  const spans = perAxis((axis) => Math.max(1, scan.size[axis] / scale[axis]));
  const shift = perAxis((axis) => (scan.size[axis] - 1 - (grid.size[axis] - 1) * scale[axis]) / 2);
  return (
    spans.every((voxels, axis) => Math.abs(voxels - grid.size[axis]) < 0.51) &&
    isSameGrid(grid, { size: grid.size, affine: multiplyAffines(scan.affine, scalingAffine(scale, shift)) })
  );
}

/**
 * Puts predicted labels on the scan's grid. Another axis order is undone exactly, and a prediction that was
 * asked for at another spacing is resampled. Any other grid is an error, as it may be another scan's.
 */
export function alignPrediction(prediction: LabelMap, scan: Grid): { labels: LabelMap; findings: Finding[] } {
  if (isSameGrid(prediction, scan) || !isRespaced(prediction, scan)) {
    return { labels: reorientLike(prediction, scan), findings: [] };
  }
  const sideMm = Number(spacingMm(prediction.affine)[0].toPrecision(4));
  const message = `the prediction has ${sideMm} mm voxels, and was resampled onto the scan's grid in world space (nearest voxel)`;
  return {
    labels: resampleLabels(prediction, scan),
    findings: [{ severity: 'note', code: 'resampled', message }],
  };
}

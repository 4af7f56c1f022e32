import {
  type LabelMap,
  type Volume,
  applyAffine,
  assertSameGrid,
  invertAffine,
  perAxis,
  percentiles,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { checkList, checkVolume, closestRasGrid, orderToRas } from '@tomokit/volume/internal';
import { amber, drawCircle } from './canvas.js';
import { type Spot, withCloseUps } from './close-ups.js';
import { drawText, letterHeight } from './lettering.js';
import { encodePng } from './png.js';
import { createSheet, finiteIn, paintPlane, pixelOf } from './views.js';

/** The options of `renderDetectionOverview`. */
export interface DetectionOverviewOptions {
  /** A mask on the scan's grid: only its non-zero voxels are projected. Default: all, including the skin. */
  readonly searched?: LabelMap;
  /** Default: the number of detections. */
  readonly caption?: string;
}

/** Keeps the circle clear of what it marks. */
const clearancePixels = 7;

/** The axial, coronal and sagittal maxima; −Infinity where a ray meets no searched voxel. */
function project({ data, size, affine }: Volume, searched?: LabelMap): Float32Array[] {
  const [nx, ny, nz] = size;
  const planes = [ny * nz, nx * nz, nx * ny].map((n) => new Float32Array(n).fill(-Infinity));
  const [alongX, alongY, alongZ] = planes;
  const mask = searched?.data;
  function projectRow(y: number, z: number): number {
    let most = -Infinity;
    for (let x = 0, i = (z * ny + y) * nx; x < nx; x++, i++) {
      if (mask !== undefined && mask[i] === 0) continue;
      const value = data[i];
      if (value > alongZ[y * nx + x]) alongZ[y * nx + x] = value;
      if (value > alongY[z * nx + x]) alongY[z * nx + x] = value;
      if (value > most) most = value;
    }
    return most;
  }
  for (let z = 0; z < nz; z++) for (let y = 0; y < ny; y++) alongX[z * ny + y] = projectRow(y, z);
  // Only the projections are reoriented to RAS, each as a volume one voxel thick.
  const { from } = orderToRas(affine);
  return from.toReversed().map((axis) => {
    const grid = { size: perAxis((other) => (other === axis ? 1 : size[other])), affine };
    return toClosestRas(volumeOn(grid, planes[axis])).data;
  });
}

function windowOf(projection: Float32Array): number[] {
  const seen = finiteIn(projection);
  if (seen.length === 0) return [0, 1];
  const [low, bright, brightest] = percentiles(seen, [0, 99.9, 100]);
  return [low, bright > low ? bright : brightest];
}

/**
 * A PNG of three maximum-intensity projections, with the detections circled and numbered in the order given.
 * Below them, each of the first 30 is shown close up in three planes, with the outline and lengths of its `sac`.
 */
export function renderDetectionOverview(
  scan: Volume,
  detections: readonly Spot[],
  { searched, caption }: DetectionOverviewOptions = {},
): Uint8Array {
  checkVolume(scan, 'the scan');
  checkList(detections, 'the detections');
  if (searched) assertSameGrid(scan, searched);
  const upright = closestRasGrid(scan);
  const projections = project(scan, searched);
  const text = caption ?? `${detections.length} ${detections.length === 1 ? 'detection' : 'detections'}`;
  const { canvas, panels, pixelsPerMm } = createSheet(upright, [{ text, colour: amber }]);
  const window = windowOf(projections[0]);
  panels.forEach((panel, i) => paintPlane(canvas, panel, projections[i], window));

  const toVoxel = invertAffine(upright.affine);
  detections.forEach(({ centre, sizeMm }, index) => {
    const radius = (sizeMm / 2) * pixelsPerMm + clearancePixels;
    for (const panel of panels) {
      const [x, y] = pixelOf(panel, applyAffine(toVoxel, centre));
      drawCircle(canvas, [x, y], radius, amber);
      drawText(
        canvas,
        `${index + 1}`,
        [Math.round(x + radius), Math.round(y - radius - letterHeight)],
        amber,
      );
    }
  });
  return encodePng(withCloseUps(canvas, scan, detections, window));
}

import {
  type LabelMap,
  type Volume,
  applyAffine,
  assertSameGrid,
  invertAffine,
  percentiles,
} from '@tomokit/volume';
import { checkList, checkVolume, closestRasGrid, closestRasSlabs } from '@tomokit/volume/internal';
import { amber, drawCircle, encodePng } from './canvas.js';
import { type Spot, withCloseUps } from './close-ups.js';
import { drawText, letterHeight } from './lettering.js';
import { createSheet, paintPlane, pixelOf } from './views.js';

/** What a picture of detections shows. */
export interface DetectionOverviewOptions {
  /** Only the voxels that are non-zero here are shown. Without it, the whole head is, skin and all. */
  readonly searched?: LabelMap;
  /** Default: the number of detections. */
  readonly caption?: string;
}

/** Keeps the circle clear of what it marks. */
const clearancePixels = 7;

/** The axial, coronal and sagittal maxima; −Infinity where a ray meets no searched voxel. */
function project(scan: Volume, searched?: LabelMap): Float32Array[] {
  const [nx, ny, nz] = closestRasGrid(scan).size;
  const [axial, coronal, sagittal] = [nx * ny, nx * nz, ny * nz].map((n) =>
    new Float32Array(n).fill(-Infinity),
  );
  // The scan's affine decides both, as rounding could break a tie between two axes differently.
  const masks = searched && closestRasSlabs({ ...searched, affine: scan.affine });
  let z = 0;
  for (const data of closestRasSlabs(scan)) {
    const mask = masks?.next().value;
    for (let i = 0; i < data.length; z++)
      for (let y = 0; y < ny; y++)
        for (let x = 0; x < nx; x++, i++) {
          if (mask && mask[i] === 0) continue;
          const value = data[i];
          if (value > axial[y * nx + x]) axial[y * nx + x] = value;
          if (value > coronal[z * nx + x]) coronal[z * nx + x] = value;
          if (value > sagittal[z * ny + y]) sagittal[z * ny + y] = value;
        }
  }
  return [axial, coronal, sagittal];
}

function windowOf(projection: Float32Array): number[] {
  const seen = projection.filter(Number.isFinite);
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

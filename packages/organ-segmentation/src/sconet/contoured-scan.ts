import { type GridPoints, describeSurf, findContours, pointPositions } from '@tomokit/pointcloud-features';
import {
  type Grid,
  type TaskOptions,
  type Volume,
  invertAffine,
  multiplyAffines,
  perAxis,
} from '@tomokit/volume';
import { type CodedDescriptors, encodeDescriptors } from '../descriptor-coding.js';
import { type Frame, frameOf, pointsIn } from '../frame.js';
import type { OrganPreprocessing } from './settings.js';
import { makeUpright } from '../upright.js';

export interface ContouredScan {
  readonly upright: Volume;
  readonly frame: Frame;
  readonly contours: GridPoints;
}

/** Leaves out the points that lie beyond `field`. */
function keepWithin({ grid, voxels }: GridPoints, field: Grid): GridPoints {
  const affine = multiplyAffines(invertAffine(field.affine), grid.affine);
  const indices = pointPositions({ grid: { size: grid.size, affine }, voxels });
  const box = { low: perAxis(() => -0.5), high: perAxis((axis) => field.size[axis] - 0.5) };
  return { grid, voxels: pointsIn(box, indices).map((n) => voxels[n]) };
}

/** Finds the contour points of a scan in closest RAS order, for training and prediction alike. */
export async function contourScan(
  scan: Volume,
  settings: OrganPreprocessing,
  listeners: TaskOptions,
): Promise<ContouredScan> {
  const upright = await makeUpright(scan, listeners);
  const frame = frameOf(upright, settings);
  const contours = await findContours(upright, { ...settings.contours, ...listeners });
  return { upright, frame, contours: upright === scan ? contours : keepWithin(contours, scan) };
}

/** The descriptors of some voxels of the contour grid. */
export async function describeContours(
  { upright, contours }: ContouredScan,
  voxels: Int32Array,
  settings: OrganPreprocessing,
  listeners: TaskOptions,
): Promise<CodedDescriptors> {
  const positions = pointPositions({ grid: contours.grid, voxels });
  return encodeDescriptors(
    await describeSurf(upright, positions, { ...settings.surf, ...listeners }),
    settings.descriptors,
  );
}

import { pointPositions } from '@tomokit/pointcloud-features';
import type { PointCloud } from '@tomokit/sconet';
import {
  type Affine,
  type Random,
  affineDeterminant,
  applyAffine,
  drawIndex,
  drawNormal,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';
import { labelAt } from './compact-labels.js';
import { decodeDescriptors } from './descriptor-coding.js';
import { drawFrom } from './draw.js';
import { type Window, centredOn, drawWindow, networkPositions, pointsIn, slidingFor } from './frame.js';
import type { CaseArrays } from './prepare-case.js';
import type { OrganPreset, OrganTraining } from './settings.js';

/** The input and the truth of one step. */
export interface Sample extends PointCloud {
  readonly queries: Float32Array;
  readonly labels: Int32Array;
}

/** Never a mirror image, which would swap left and right organs. */
function drawAugmentation(random: Random, { distortion, shift }: OrganTraining): Affine {
  const affine = scalingAffine([1, 1, 1]);
  for (let i = 0; i < 12; i++) affine[i] += (i % 4 === 3 ? shift : distortion) * drawNormal(random);
  return affineDeterminant(affine) > 0 ? affine : multiplyAffines(scalingAffine([-1, 1, 1]), affine);
}

/** Voxels of the label map within the window: some round the organs' surfaces, the rest anywhere. */
function drawQueries(
  random: Random,
  { labels, frame }: CaseArrays,
  window: Window,
  training: OrganTraining,
): Int32Array {
  const { grid, surface } = labels;
  const [nx, ny] = grid.size;
  const spacing = spacingMm(grid.affine);
  const origin = applyAffine(grid.affine, [0, 0, 0]);
  const indexOf = (position: number, axis: number): number =>
    Math.min(Math.max(Math.round((position - origin[axis]) / spacing[axis]), 0), grid.size[axis] - 1);
  const first = perAxis((axis) => indexOf(window.low[axis], axis));
  const last = perAxis((axis) => indexOf(window.high[axis], axis));

  const positions = pointPositions({ grid, voxels: surface });
  const anchors = pointsIn(window, positions);
  const nearCount = anchors.length > 0 ? Math.round(training.surfaceShare * training.queries) : 0;
  const voxels = new Int32Array(training.queries);
  const strides = [1, nx, nx * ny];
  for (let n = 0; n < nearCount; n++) {
    const anchor = 3 * anchors[drawIndex(random, anchors.length)];
    const spread = training.surfaceSpreadsMm[n % training.surfaceSpreadsMm.length] / frame.unitMm;
    for (let axis = 0; axis < 3; axis++) {
      const index = indexOf(positions[anchor + axis] + spread * drawNormal(random), axis);
      voxels[n] += strides[axis] * Math.min(Math.max(index, first[axis]), last[axis]);
    }
  }
  for (let n = nearCount; n < voxels.length; n++)
    for (let axis = 0; axis < 3; axis++) {
      voxels[n] += strides[axis] * (first[axis] + drawIndex(random, last[axis] - first[axis] + 1));
    }
  return voxels;
}

export function drawSample(
  random: Random,
  prepared: CaseArrays,
  { preprocessing, training }: OrganPreset,
): Sample {
  const { frame, pool, descriptors, labels } = prepared;
  const positions = pointPositions(pool);
  let window: Window;
  let inside: Int32Array;
  // A window may hold only air. The pool is not empty, so some window holds a point.
  do {
    window = drawWindow(random, frame, slidingFor(frame, preprocessing));
    inside = pointsIn(window, positions);
  } while (inside.length === 0);

  const view = multiplyAffines(drawAugmentation(random, training), centredOn(window));
  const points = drawFrom(random, inside, preprocessing.points);
  const queries = drawQueries(random, prepared, window, training);
  return {
    positions: networkPositions({ grid: pool.grid, voxels: points.map((n) => pool.voxels[n]) }, view),
    descriptors: decodeDescriptors(descriptors, points),
    queries: networkPositions({ grid: labels.grid, voxels: queries }, view),
    labels: queries.map((voxel) => labelAt(labels, voxel)),
  };
}

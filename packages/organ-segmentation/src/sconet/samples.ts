import { type GridPoints, pointPositions } from '@tomokit/pointcloud-features';
import type { PointCloud } from '@tomokit/sconet';
import type { ArrayCache } from '@tomokit/training';
import {
  type Affine,
  type Random,
  type TaskOptions,
  TomokitError,
  type Vec3,
  type Volume,
  affineDeterminant,
  drawNormal,
  multiplyAffines,
  perAxis,
  scalingAffine,
} from '@tomokit/volume';
import { type CompactLabels, labelAt, putLabelsAway } from '../compact-labels.js';
import { contourScan, describeContours } from './contoured-scan.js';
import { type CodedDescriptors, decodeDescriptors } from '../descriptor-coding.js';
import { drawFrom, drawSubset } from './draw.js';
import {
  type Frame,
  type Window,
  centredOn,
  drawWindow,
  inFrame,
  networkPositions,
  pointsIn,
  slidingFor,
} from '../frame.js';
import { drawQueries } from '../queries.js';
import type { OrganTraining, SconetPreset } from './settings.js';

/** SCONet's input and ground truth for one step. Positions are RAS x, y, z in the network's units. */
export interface PointSample extends PointCloud {
  readonly kind: 'points';
  readonly queries: Float32Array;
  /** The true label of each query. */
  readonly labels: Int32Array;
  /** The random window and augmentation that were drawn for this sample. */
  readonly parameters: {
    /** From the middle of the scan. */
    readonly windowCentreMm: Vec3;
    /** The rows of the linear map that the positions went through, before the shift. */
    readonly distortion: readonly Vec3[];
    readonly shiftMm: Vec3;
  };
}

/** The large arrays that training keeps of a scan. Both grids are placed in the frame. */
interface CaseArrays {
  readonly frame: Frame;
  readonly pool: GridPoints;
  readonly descriptors: CodedDescriptors;
  readonly labels: CompactLabels;
}

/** A random affine. It never mirrors, which would swap left and right organs. */
function drawAugmentation(random: Random, { distortion, shift }: OrganTraining): Affine {
  const affine = scalingAffine([1, 1, 1]);
  for (let i = 0; i < 12; i++) affine[i] += (i % 4 === 3 ? shift : distortion) * drawNormal(random);
  return affineDeterminant(affine) > 0 ? affine : multiplyAffines(scalingAffine([-1, 1, 1]), affine);
}

function drawSample(
  random: Random,
  prepared: CaseArrays,
  { preprocessing, training }: SconetPreset,
): PointSample {
  const { frame, pool, descriptors, labels } = prepared;
  const positions = pointPositions(pool);
  let window: Window;
  let inside: Int32Array;
  // A window may hold only air. The pool is not empty, so some window holds a point.
  do {
    window = drawWindow(random, frame, slidingFor(frame, preprocessing));
    inside = pointsIn(window, positions);
  } while (inside.length === 0);

  const moved = drawAugmentation(random, training);
  const view = multiplyAffines(moved, centredOn(window));
  const points = drawFrom(random, inside, preprocessing.points);
  const queries = drawQueries(random, labels, window, training, frame.unitMm);
  return {
    kind: 'points',
    positions: networkPositions({ grid: pool.grid, voxels: points.map((n) => pool.voxels[n]) }, view),
    descriptors: decodeDescriptors(descriptors, points),
    queries: networkPositions({ grid: labels.grid, voxels: queries }, view),
    labels: queries.map((voxel) => labelAt(labels, voxel)),
    parameters: {
      windowCentreMm: perAxis((axis) => window.centre[axis] * frame.unitMm),
      distortion: [0, 1, 2].map((row) => perAxis((column) => moved[4 * row + column])),
      shiftMm: perAxis((axis) => (moved[4 * axis + 3] * frame.unitMm) / window.zoom),
    },
  };
}

/** Moves the arrays into the cache. No closure here may capture one, or it would stay in memory. */
function putAway(cache: ArrayCache, { frame, pool, descriptors, labels }: CaseArrays, preset: SconetPreset) {
  const [grid, { steps }] = [pool.grid, descriptors];
  const [voxels, codes] = [cache.put(pool.voxels), cache.put(descriptors.codes)];
  const readLabels = putLabelsAway(cache, labels);
  const read = (): CaseArrays => ({
    frame,
    pool: { grid, voxels: voxels.read() },
    descriptors: { codes: codes.read(), steps },
    labels: readLabels(),
  });
  return (random: Random) => drawSample(random, read(), preset);
}

/** Describes a pool of a scan's contour points, and gives the function that draws a step's sample from it. */
export async function preparePoints(
  { scan, outline }: { scan: Volume; outline: CompactLabels },
  preset: SconetPreset,
  random: Random,
  { cache, ...listeners }: TaskOptions & { readonly cache: ArrayCache },
): Promise<(random: Random) => PointSample> {
  const contoured = await contourScan(scan, preset.preprocessing, listeners);
  const { frame, contours } = contoured;
  if (contours.voxels.length === 0) {
    throw new TomokitError(
      'bad-input',
      'the scan has no contours: check its intensities against the thresholds',
    );
  }
  const voxels = drawSubset(random, contours.voxels, preset.training.pointPool);
  const descriptors = await describeContours(contoured, voxels, preset.preprocessing, listeners);
  const pool = { grid: inFrame(contours.grid, frame), voxels };
  const labels = { ...outline, grid: inFrame(outline.grid, frame) };
  return putAway(cache, { frame, pool, descriptors, labels }, preset);
}

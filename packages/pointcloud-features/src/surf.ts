import {
  type TaskOptions,
  TomokitError,
  type Volume,
  applyAffine,
  invertAffine,
  perAxis,
  spacingMm,
  toClosestRas,
  valueRange,
} from '@tomokit/volume';
import { checkList, checkOptions, checkVolume, countingSort, wrongArgument } from '@tomokit/volume/internal';
import { mirroredSamples } from './axis-samples.js';
import { streamDescriptors } from './surf-job.js';
import { roundHalfUp, surfPattern, surfSize } from './surf-pattern.js';
import { depthOf } from './surf-programs.js';

/** The settings of `describeSurf`. */
export interface SurfSettings {
  /** Intensities are clamped to this range, and rounded to whole numbers once resampled. */
  readonly clamp: readonly [low: number, high: number];
  /** The scan is resampled to this spacing. Responses are sums over its voxels, so they depend on it. */
  readonly spacingMm: number;
  /** The distance between a point's 10×10×10 samples, and half the side of their wavelets. */
  readonly scaleMm: number;
}

/** SCONet's settings, for CT in Hounsfield units. */
export const surfDefaults: SurfSettings = { clamp: [-100, 512], spacingMm: 0.75, scaleMm: 4 };

/** The resampled grid starts this far before the scan, rounded up to whole voxels. */
const paddingMm = 30;
const maxTableEntries = 2 ** 27;
const maxSamplesPerAxis = 2 ** 16;

function settingsOf(options: Partial<SurfSettings>): SurfSettings {
  checkOptions(options, '{ scaleMm: 4 }');
  const {
    clamp = surfDefaults.clamp,
    spacingMm = surfDefaults.spacingMm,
    scaleMm = surfDefaults.scaleMm,
  } = options;
  checkList(clamp, 'clamp');
  const [low, high] = clamp;
  if (!(spacingMm > 0 && scaleMm >= spacingMm && high > low)) {
    throw new TomokitError('bad-argument', 'descriptors need 0 < spacingMm ≤ scaleMm and a rising clamp');
  }
  if (4 * roundHalfUp(scaleMm / spacingMm) ** 3 * (high - low + 1) >= 2 ** 31) {
    throw new TomokitError('too-large', 'wavelet sums would pass 32 bits: narrow clamp or raise spacingMm');
  }
  return { clamp, spacingMm, scaleMm };
}

/** The points' continuous voxel indices, as one array for each axis. */
function toIndices(scan: Volume, positions: ArrayLike<number>): Float64Array[] {
  if (typeof positions?.[0] !== 'number' && positions?.length !== 0)
    throw wrongArgument(positions, 'the positions', 'one flat array of x, y and z, as pointPositions gives');
  if (positions.length % 3 !== 0) throw new TomokitError('bad-argument', 'positions come as x, y, z triples');
  const toVoxel = invertAffine(scan.affine);
  const indices = scan.size.map(() => new Float64Array(positions.length / 3));
  for (let n = 0; 3 * n < positions.length; n++) {
    const voxel = applyAffine(toVoxel, [positions[3 * n], positions[3 * n + 1], positions[3 * n + 2]]);
    for (let axis = 0; axis < 3; axis++) {
      if (!(voxel[axis] >= -1 && voxel[axis] <= scan.size[axis])) {
        throw new TomokitError('bad-argument', `point ${n} is outside the scan: give positions in RAS mm`);
      }
      indices[axis][n] = voxel[axis];
    }
  }
  return indices;
}

/** Points are grouped in strips of this width in x, so that what they read stays in a core's cache. */
const stripWidth = 128;

/**
 * Sorts the points by z and merges duplicates. `order` lists the input indices, and those that became point n
 * start at `starts[n]`.
 */
function arrange([x, y, z]: Float64Array[]): { points: Float64Array; order: Int32Array; starts: Int32Array } {
  const given: Int32Array = new Int32Array(x.length).map((_, n) => n);
  const keys = [(n: number) => x[n], (n: number) => y[n], (n: number) => x[n] / stripWidth];
  const order = [...keys, (n: number) => roundHalfUp(z[n])].reduce(countingSort, given);
  const [points, starts] = [new Float64Array(3 * x.length), new Int32Array(x.length + 1)];
  let end = 0;
  for (let i = 0; i < order.length; i++) {
    const n = order[i];
    if (end === 0 || x[n] !== points[end - 3] || y[n] !== points[end - 2] || z[n] !== points[end - 1]) {
      points[end++] = x[n];
      points[end++] = y[n];
      points[end++] = z[n];
    }
    starts[end / 3] = i + 1;
  }
  return { points: points.subarray(0, end), order, starts };
}

/**
 * The upright, unnormalised 3D SURF descriptor of each point: 48 values a point, in the order given.
 * `positions` holds x, y, z in RAS millimetres. The scan is mirrored at its borders. Wavelets follow
 * the array axes nearest to RAS, so resample an oblique scan first. Memory does not grow with the
 * number of slices.
 */
export async function describeSurf(
  volume: Volume,
  positions: ArrayLike<number>,
  options: Partial<SurfSettings> & TaskOptions = {},
): Promise<Float32Array> {
  checkVolume(volume, 'the scan');
  const settings = settingsOf(options);
  options.signal?.throwIfAborted();
  const scan = toClosestRas(volume);
  const indices = toIndices(scan, positions);
  const count = indices[0].length;
  if (count === 0) return new Float32Array();

  const pattern = surfPattern(settings.scaleMm / settings.spacingMm);
  const depth = depthOf(pattern);
  // The first table entry that is read sums a cube, which reaches this many samples further back.
  const lead = pattern.half - 1;
  // The table covers only the box that the points reach.
  const axes = spacingMm(scan.affine).map((step, axis) => {
    const padding = Math.ceil(paddingMm / step - 1e-4);
    const places = indices[axis].map((index) => ((index + padding) * step) / settings.spacingMm);
    const [low, high] = valueRange(places).map(roundHalfUp);
    const first = low + pattern.reach[0] - lead;
    return {
      length: high - low + depth + lead,
      places: places.map((place) => place - first),
      indexOf: (sample: number) => ((first + sample) * settings.spacingMm) / step - padding,
    };
  });
  const size = perAxis((axis) => axes[axis].length);
  if (size[0] * size[1] * depth > maxTableEntries || Math.max(...size) > maxSamplesPerAxis) {
    const extent = size.map((n) => Math.round(n * settings.spacingMm)).join('×');
    throw new TomokitError('too-large', `the points span ${extent} mm: check that the spacing is in mm`);
  }
  const samples = axes.map(({ length, indexOf }, axis) =>
    mirroredSamples(
      Float64Array.from({ length }, (_, sample) => indexOf(sample)),
      scan.size[axis],
    ),
  );
  const sliceSize = [scan.size[0], scan.size[1]] as const;
  const shape = { sliceSize, width: size[0], height: size[1], clamp: settings.clamp, pattern };
  const { points, order, starts } = arrange(axes.map(({ places }) => places));
  const descriptors = new Float32Array(count * surfSize);
  const take = (first: number, described: Float32Array): void => {
    for (let n = first, at = 0; at < described.length; n++, at += surfSize)
      for (let i = starts[n]; i < starts[n + 1]; i++)
        for (let k = 0, to = order[i] * surfSize; k < surfSize; k++) descriptors[to + k] = described[at + k];
  };
  await streamDescriptors({ ...shape, data: scan.data, axes: samples, points }, take, options);
  return descriptors;
}

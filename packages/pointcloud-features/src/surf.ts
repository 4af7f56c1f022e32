import {
  type TaskOptions,
  TomokitError,
  type Volume,
  applyAffine,
  countingSort,
  invertAffine,
  perAxis,
  reportProgress,
  spacingMm,
  toClosestRas,
  valueRange,
} from '@tomokit/volume';
import { CubeSums, mirroredSamples } from './cube-sums.js';
import { SurfPattern, roundHalfUp, surfSize } from './surf-pattern.js';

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
const pointsPerReport = 4096;

function checkSettings({ clamp: [low, high], spacingMm, scaleMm }: SurfSettings): void {
  if (!(spacingMm > 0 && scaleMm >= spacingMm && high > low)) {
    throw new TomokitError('bad-argument', 'descriptors need 0 < spacingMm ≤ scaleMm and a rising clamp');
  }
  if (4 * roundHalfUp(scaleMm / spacingMm) ** 3 * (high - low + 1) >= 2 ** 31) {
    throw new TomokitError('too-large', 'wavelet sums would pass 32 bits: narrow clamp or raise spacingMm');
  }
}

/** The points' continuous voxel indices, as one array for each axis. */
function toIndices(scan: Volume, positions: ArrayLike<number>): Float64Array[] {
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

/** Points this far apart in x are taken together, so that what they read stays in a core's cache. */
const stripWidth = 128;

/** Upwards, as the table streams. It also brings repeats of a point together. */
function visitingOrder(x: Float64Array, y: Float64Array, z: Float64Array): Int32Array {
  const given: Int32Array = new Int32Array(x.length).map((_, n) => n);
  const keys = [(n: number) => x[n], (n: number) => y[n], (n: number) => x[n] / stripWidth];
  return [...keys, (n: number) => roundHalfUp(z[n])].reduce(countingSort, given);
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
  const settings = { ...surfDefaults, ...options };
  checkSettings(settings);
  const scan = toClosestRas(volume);
  const indices = toIndices(scan, positions);
  const count = indices[0].length;
  if (count === 0) return new Float32Array();

  const pattern = new SurfPattern(settings.scaleMm / settings.spacingMm);
  const [nearest, farthest] = pattern.reach;
  const depth = farthest - nearest + 1;
  // Samples before the first entry that is read, which its cube takes in.
  const lead = pattern.half - 1;
  // The table covers only the box that the points reach.
  const axes = spacingMm(scan.affine).map((step, axis) => {
    const padding = Math.ceil(paddingMm / step - 1e-4);
    const places = indices[axis].map((index) => ((index + padding) * step) / settings.spacingMm);
    const [low, high] = valueRange(places).map(roundHalfUp);
    const first = low + nearest - lead;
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
  const table = new CubeSums(scan, samples, settings.clamp, pattern.half, depth);

  const [x, y, z] = axes.map(({ places }) => places);
  const order = visitingOrder(x, y, z);
  const descriptors = new Float32Array(count * surfSize);
  for (let done = 0; done < count; done++) {
    if (done % pointsPerReport === 0) {
      await reportProgress(options, { stage: 'describing points', done, total: count });
    }
    const n = order[done];
    const last = order[Math.max(done - 1, 0)];
    if (last !== n && x[last] === x[n] && y[last] === y[n] && z[last] === z[n]) {
      descriptors.copyWithin(n * surfSize, last * surfSize, (last + 1) * surfSize);
    } else {
      table.advanceTo(roundHalfUp(z[n]) + farthest);
      pattern.describe(table, x[n], y[n], z[n], descriptors, n * surfSize);
    }
  }
  return descriptors;
}

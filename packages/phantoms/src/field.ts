import {
  type Grid,
  type Random,
  type Vec3,
  createRandom,
  drawNormal,
  perAxis,
  spacingMm,
  voxelCount,
  withSpacing,
} from '@tomokit/volume';

/** For each voxel along an axis, a Gaussian's weights on a run of another grid's voxels. */
interface AxisWeights {
  readonly taps: number;
  readonly first: Int32Array;
  readonly weights: Float32Array;
}

/**
 * Gaussian weights that resample `sourceCount` voxels to `count` over the same extent. `sigma` is in source
 * voxels. Keeping the mean suits images; keeping the variance suits noise.
 */
export function axisWeights(
  count: number,
  sourceCount: number,
  sigma: number,
  keep: 'mean' | 'variance' = 'mean',
): AxisWeights {
  const taps = Math.min(sourceCount, Math.max(2, Math.ceil(5.5 * sigma)));
  const first = new Int32Array(count);
  const weights = new Float32Array(count * taps);
  for (let i = 0; i < count; i++) {
    const position = ((i + 0.5) * sourceCount) / count - 0.5;
    first[i] = Math.max(0, Math.min(sourceCount - taps, Math.round(position - (taps - 1) / 2)));
    const run = Array.from({ length: taps }, (_, tap) =>
      Math.exp(-0.5 * ((first[i] + tap - position) / sigma) ** 2),
    );
    const norm = keep === 'mean' ? run.reduce((sum, weight) => sum + weight) : Math.hypot(...run);
    weights.set(
      run.map((weight) => weight / norm),
      i * taps,
    );
  }
  return { taps, first, weights };
}

/** Resamples one axis, whose `length` voxels are `stride` apart. */
function resampleAxis(
  values: Float32Array,
  length: number,
  stride: number,
  { taps, first, weights }: AxisWeights,
): Float32Array {
  const count = first.length;
  const blocks = values.length / (length * stride);
  const result = new Float32Array(blocks * count * stride);
  for (let block = 0, to = 0; block < blocks; block++)
    for (let i = 0; i < count; i++) {
      const start = (block * length + first[i]) * stride;
      for (let from = start; from < start + stride; from++) {
        let sum = 0;
        for (let tap = 0; tap < taps; tap++) sum += weights[i * taps + tap] * values[from + tap * stride];
        result[to++] = sum;
      }
    }
  return result;
}

/** The narrowest Gaussian, in source voxels, that hides the source's lattice. */
const smoothestSigma = 0.54;

/** Smoothly carries values from a grid of size `from` to a finer one of size `to` in the same box. */
export function enlarge(
  values: Float32Array,
  from: Vec3,
  to: Vec3,
  keep: 'mean' | 'variance' = 'mean',
): Float32Array {
  let stride = 1;
  for (let axis = 0; axis < 3; axis++) {
    values = resampleAxis(
      values,
      from[axis],
      stride,
      axisWeights(to[axis], from[axis], smoothestSigma, keep),
    );
    stride *= to[axis];
  }
  return values;
}

/** Draws a seed, so that plain parameters can stand for a whole noise field. */
export function drawSeed(random: Random): number {
  return Math.floor(random() * 2 ** 31);
}

/** Gives a new field on each call: standard normal noise that looks blurred by a Gaussian of `sigmaMm`. */
export type NoiseSource = (grid: Grid, sigmaMm: number | Vec3) => Float32Array;

export function createNoiseSource(seed: number): NoiseSource {
  const random = createRandom(seed);
  return (grid, sigmaMm) => {
    const spacing = spacingMm(grid.affine);
    const sigma = perAxis((axis) => (typeof sigmaMm === 'number' ? sigmaMm : sigmaMm[axis]));
    const lattice = withSpacing(
      grid,
      perAxis((axis) => Math.max(spacing[axis], sigma[axis] / smoothestSigma)),
    );
    const values = new Float32Array(voxelCount(lattice));
    for (let i = 0; i < values.length; i++) values[i] = drawNormal(random);
    return enlarge(values, lattice.size, grid.size, 'variance');
  };
}

/** Rises smoothly from 0 at `low` to 1 at `high`. */
export function smoothStep(value: number, low: number, high: number): number {
  if (value <= low) return 0;
  if (value >= high) return 1;
  const t = (value - low) / (high - low);
  return t * t * (3 - 2 * t);
}

import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, volumeToTensor } from '@tomokit/ops3d';
import { type Formula, evaluateFormula, upload } from '@tomokit/ops3d/kernels';
import type { Vec3, Volume } from '@tomokit/volume';

/** A sampled Gaussian cut at four deviations, and its derivative per deviation. */
function gaussianKernels(sigma: number): { smooth: number[]; slope: number[] } {
  const radius = Math.max(1, Math.round(4 * sigma));
  const offsets = Array.from({ length: 2 * radius + 1 }, (_, tap) => (tap - radius) / sigma);
  const bell = offsets.map((offset) => Math.exp(-0.5 * offset ** 2));
  const total = bell.reduce((sum, weight) => sum + weight);
  const smooth = bell.map((weight) => weight / total);
  return { smooth, slope: smooth.map((weight, tap) => weight * offsets[tap]) };
}

/** Runs `compute`, reads its result and frees every tensor. */
async function readResult(compute: () => tf.Tensor): Promise<Float32Array> {
  const result = tf.tidy(compute);
  try {
    return await result.data<'float32'>();
  } finally {
    result.dispose();
  }
}

/** Gives functions that smooth or differentiate along x, y or z. */
function gaussianFilters(sigmaVoxels: Vec3) {
  const kernels = sigmaVoxels.map(gaussianKernels);
  const filter = (kind: 'smooth' | 'slope') => (image: tf.Tensor, axis: number) =>
    filterAxis(image, kernels[axis][kind], { axis: 2 - axis, border: 'mirror' });
  return { smooth: filter('smooth'), slope: filter('slope'), reachZ: (kernels[2].smooth.length - 1) / 2 };
}

export function blur(volume: Volume, sigmaVoxels: Vec3): Promise<Float32Array> {
  const { smooth } = gaussianFilters(sigmaVoxels);
  return readResult(() => [0, 1, 2].reduce(smooth, volumeToTensor(volume)));
}

const length: Formula = ({ add, mul, sqrt }, x, y, z) => [sqrt(add(add(mul(x, x), mul(y, y)), mul(z, z)))];

/** Fresh memory costs more than filtering, so a large scan goes through in slabs. */
const slabVoxels = 2 ** 21;

/** The gradient's magnitude, per deviation: a step of height 1 gives 1/√(2π) at any scale. */
export async function gradientMagnitude(volume: Volume, sigmaVoxels: Vec3): Promise<Float32Array> {
  const { smooth, slope, reachZ } = gaussianFilters(sigmaVoxels);
  const [nx, ny, nz] = volume.size;
  const depth = Math.max(Math.ceil(slabVoxels / (nx * ny)), reachZ);
  const magnitudes = new Float32Array(volume.data.length);
  for (let z = 0; z < nz; z += depth) {
    const [first, end] = [Math.max(z - reachZ, 0), Math.min(z + depth + reachZ, nz)];
    const slab = await readResult(() => {
      const values = volume.data.subarray(first * nx * ny, end * nx * ny);
      const image = upload({ values, shape: [end - first, ny, nx] });
      const [level, rising] = [smooth, slope].map((filter) =>
        tf.tidy(() => tf.slice(filter(image, 2), z - first, Math.min(depth, nz - z))),
      );
      const operands = [
        tf.tidy(() => slope(smooth(level, 1), 0)),
        tf.tidy(() => smooth(slope(level, 1), 0)),
        tf.tidy(() => smooth(smooth(rising, 1), 0)),
      ];
      return evaluateFormula({ formula: length, operands })[0];
    });
    magnitudes.set(slab, z * nx * ny);
  }
  return magnitudes;
}

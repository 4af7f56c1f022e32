import * as tf from '@tensorflow/tfjs-core';
import { filterAxis } from '@tomokit/ops3d';
import { gaussianTaps, takeValues } from '@tomokit/ops3d/internal';
import { type Formula, evaluateFormula, upload } from '@tomokit/ops3d/kernels';
import type { Vec3, Volume } from '@tomokit/volume';

/** Gives Gaussian smoothing and derivative filters along x, y or z. Derivatives are scaled by sigma. */
function gaussianFilters(sigmaVoxels: Vec3) {
  const kernels = sigmaVoxels.map((sigma) => {
    const smooth = gaussianTaps(sigma);
    return { smooth, slope: smooth.map((weight, tap) => weight * ((tap - (smooth.length - 1) / 2) / sigma)) };
  });
  const filter = (kind: 'smooth' | 'slope') => (image: tf.Tensor, axis: number) =>
    filterAxis(image, kernels[axis][kind], { axis: 2 - axis, border: 'mirror' });
  return { smooth: filter('smooth'), slope: filter('slope'), reachZ: (kernels[2].smooth.length - 1) / 2 };
}

const length: Formula = ({ add, mul, sqrt }, x, y, z) => [sqrt(add(add(mul(x, x), mul(y, y)), mul(z, z)))];

/** Allocating memory costs more than filtering, so a large scan is processed in slabs. */
const slabVoxels = 2 ** 21;

/** The Gaussian gradient magnitude, scaled by sigma: a step of height 1 gives 1/√(2π) at any scale. */
export async function gradientMagnitude(volume: Volume, sigmaVoxels: Vec3): Promise<Float32Array> {
  const { smooth, slope, reachZ } = gaussianFilters(sigmaVoxels);
  const [nx, ny, nz] = volume.size;
  const depth = Math.max(Math.ceil(slabVoxels / (nx * ny)), reachZ);
  const magnitudes = new Float32Array(volume.data.length);
  for (let z = 0; z < nz; z += depth) {
    const [first, end] = [Math.max(z - reachZ, 0), Math.min(z + depth + reachZ, nz)];
    const slab = tf.tidy(() => {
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
    magnitudes.set(await takeValues(slab), z * nx * ny);
  }
  return magnitudes;
}

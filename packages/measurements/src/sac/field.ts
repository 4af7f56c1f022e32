import { type Affine, type Volume, invertAffine, multiplyAffines } from '@tomokit/volume';
import { clamp } from './vectors.js';

/** A continuous image: the value at a point that is given in millimetres. */
export type Field = (x: number, y: number, z: number) => number;

/**
 * Samples the scan in the frame whose affine is `toWorld`. Catmull-Rom interpolation adds no blur that would
 * depend on the voxel size. Points outside take the nearest voxel, and non-finite values read as 0.
 */
export function scanField({ data, size, affine }: Volume, toWorld: Affine): Field {
  const m = multiplyAffines(invertAffine(affine), toWorld);
  const [offsets, weights] = [new Int32Array(12), new Float64Array(12)];
  return (x, y, z) => {
    for (let axis = 0, stride = 1; axis < 3; stride *= size[axis++]) {
      const row = 4 * axis;
      const last = size[axis] - 1;
      const at = clamp(m[row] * x + m[row + 1] * y + m[row + 2] * z + m[row + 3], 0, last);
      const t = at - (at | 0);
      const u = 1 - t;
      for (let k = 0; k < 4; k++) offsets[row + k] = stride * clamp((at | 0) + k - 1, 0, last);
      weights[row] = -0.5 * t * u * u;
      weights[row + 1] = 1 + t * t * (1.5 * t - 2.5);
      weights[row + 2] = 1 + u * u * (1.5 * u - 2.5);
      weights[row + 3] = -0.5 * u * t * t;
    }
    let value = 0;
    for (let k = 8; k < 12; k++)
      for (let j = 4; j < 8; j++) {
        const i = offsets[k] + offsets[j];
        const left = weights[0] * data[i + offsets[0]] + weights[1] * data[i + offsets[1]];
        const right = weights[2] * data[i + offsets[2]] + weights[3] * data[i + offsets[3]];
        value += weights[k] * weights[j] * (left + right);
      }
    return Number.isFinite(value) ? value : 0;
  };
}

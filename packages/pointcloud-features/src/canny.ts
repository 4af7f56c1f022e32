import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, volumeToTensor } from '@tomokit/ops3d';
import {
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Vec3,
  type Volume,
  cropVolume,
  labelMapOn,
  reportProgress,
  spacingMm,
  voxelCount,
} from '@tomokit/volume';
import { checkOptions, checkVolume } from '@tomokit/volume/internal';
import { markCandidates, strongEdge, weakEdge } from './edge-candidates.js';
import { gaussianTaps } from './gaussian-taps.js';

/** The blur and the thresholds of `cannyEdges`. */
export interface CannySettings {
  /** The variance of the Gaussian blur, in mm². */
  readonly varianceMm2: number;
  /** The low hysteresis threshold on the blurred gradient's magnitude, in intensity per voxel. */
  readonly lowThreshold: number;
  /** The high hysteresis threshold: each edge must exceed it somewhere. */
  readonly highThreshold: number;
}

/** SCONet's settings, for CT in Hounsfield units. */
export const cannyDefaults: CannySettings = { varianceMm2: 2, lowThreshold: 20, highThreshold: 50 };

const slabVoxels = 2 ** 20;
const maxBlurVoxels = 50;

function blur(slab: Volume, taps: number[][]): tf.Tensor {
  const blurred = [0, 1, 2].reduce((image, axis) => {
    const filtered = filterAxis(image, taps[2 - axis], { axis, border: 'repeat' });
    image.dispose();
    return filtered;
  }, volumeToTensor(slab));
  return tf.reshape(blurred, [1, ...slab.size.toReversed()]);
}

/** Leaves 1 on the candidates that are 26-connected to a strong one, and 0 elsewhere. */
function keepConnected(marks: Uint8Array, [nx, ny, nz]: Vec3): void {
  const pending: number[] = [];
  for (let seed = marks.indexOf(strongEdge); seed >= 0; seed = marks.indexOf(strongEdge, seed)) {
    marks[seed] = 1;
    for (let i: number | undefined = seed; i !== undefined; i = pending.pop()) {
      const row = (i / nx) | 0;
      const cz = (row / ny) | 0;
      const cx = i - row * nx;
      const cy = row - cz * ny;
      const left = cx > 0 ? -1 : 0;
      const right = cx < nx - 1 ? 1 : 0;
      for (let z = cz > 0 ? -1 : 0; z <= (cz < nz - 1 ? 1 : 0); z++)
        for (let y = cy > 0 ? -1 : 0; y <= (cy < ny - 1 ? 1 : 0); y++) {
          const middle = i + nx * (y + ny * z);
          if ((marks[middle + left] | marks[middle] | marks[middle + right]) < weakEdge) continue;
          for (let neighbour = middle + left; neighbour <= middle + right; neighbour++) {
            if (marks[neighbour] < weakEdge) continue;
            marks[neighbour] = 1;
            pending.push(neighbour);
          }
        }
    }
  }
  for (let i = 0; i < marks.length; i++) marks[i] &= 1;
}

/**
 * 3D Canny edges as ITK defines them: zero crossings of the second derivative along the gradient,
 * kept by hysteresis. Gives a mask on the volume's grid. It works in slabs, so it needs little
 * memory beyond that mask.
 */
export async function cannyEdges(
  volume: Volume,
  options: Partial<CannySettings> & TaskOptions = {},
): Promise<LabelMap<Uint8Array>> {
  checkVolume(volume, 'the scan');
  checkOptions(options, '{ varianceMm2: 2 }');
  const {
    varianceMm2 = cannyDefaults.varianceMm2,
    lowThreshold = cannyDefaults.lowThreshold,
    highThreshold = cannyDefaults.highThreshold,
  } = options;
  if (!(varianceMm2 > 0 && lowThreshold >= 0 && highThreshold >= lowThreshold)) {
    throw new TomokitError('bad-argument', 'edges need a positive variance and thresholds 0 ≤ low ≤ high');
  }
  // Backends differ in how far the blur would spread a NaN.
  if (volume.data.includes(NaN)) {
    throw new TomokitError(
      'bad-input',
      'a voxel of the scan holds NaN: fill such voxels with the value of air',
    );
  }
  const spacing = spacingMm(volume.affine);
  if (Math.sqrt(varianceMm2) > maxBlurVoxels * Math.min(...spacing)) {
    throw new TomokitError(
      'too-large',
      `a blur of ${varianceMm2} mm² spans over ${maxBlurVoxels} voxels: check that the spacing is in mm`,
    );
  }
  const taps = spacing.map((step) => gaussianTaps(varianceMm2 / step ** 2));
  const [nx, ny, nz] = volume.size;
  const halo = (taps[2].length - 1) / 2 + 2;
  const depth = Math.max(Math.ceil(slabVoxels / (nx * ny)), 4 * halo);
  const marks = new Uint8Array(voxelCount(volume));
  const report = (done: number): Promise<void> =>
    reportProgress(options, { stage: 'finding contours', done, total: nz });
  for (let z = 0; z < nz; z += depth) {
    await report(z);
    const first = Math.max(z - halo, 0);
    const size: Vec3 = [nx, ny, Math.min(z + depth + halo, nz) - first];
    const slab = cropVolume(volume, { start: [0, 0, first], size });
    const candidates = tf.tidy(() => markCandidates(blur(slab, taps), lowThreshold, highThreshold));
    const values = await candidates.data().finally(() => candidates.dispose());
    marks.set(values.subarray((z - first) * nx * ny, (z - first + depth) * nx * ny), z * nx * ny);
  }
  keepConnected(marks, volume.size);
  await report(nz);
  return labelMapOn(volume, marks);
}

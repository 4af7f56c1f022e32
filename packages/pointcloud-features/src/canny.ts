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
import { markCandidates, strongEdge, weakEdge } from './edge-candidates.js';
import { gaussianTaps } from './gaussian-taps.js';

export interface CannySettings {
  /** Of the Gaussian blur. */
  readonly varianceMm2: number;
  /** An edge goes on while the blurred gradient is above this, in intensity per voxel. */
  readonly lowThreshold: number;
  /** An edge must be above this somewhere. */
  readonly highThreshold: number;
}

/** SCONet's settings, for CT in Hounsfield units. */
export const cannyDefaults: CannySettings = { varianceMm2: 2, lowThreshold: 20, highThreshold: 50 };

const slabVoxels = 2 ** 21;
const maxBlurVoxels = 50;

async function blur(volume: Volume, taps: number[][]): Promise<Float32Array> {
  let image: tf.Tensor = volumeToTensor(volume);
  try {
    for (let axis = 0; axis < 3; axis++) {
      const filtered = filterAxis(image, taps[2 - axis], { axis, border: 'repeat' });
      image.dispose();
      image = filtered;
    }
    return await image.data<'float32'>();
  } finally {
    image.dispose();
  }
}

/** Leaves 1 on the candidates that are 26-connected to a strong one, and 0 elsewhere. */
function keepConnected(marks: Uint8Array, [nx, ny, nz]: Vec3): void {
  const pending: number[] = [];
  for (let seed = marks.indexOf(strongEdge); seed >= 0; seed = marks.indexOf(strongEdge, seed)) {
    marks[seed] = 1;
    for (let i: number | undefined = seed; i !== undefined; i = pending.pop()) {
      const cx = i % nx;
      const cy = Math.floor(i / nx) % ny;
      const cz = Math.floor(i / (nx * ny));
      for (let z = Math.max(cz - 1, 0); z <= Math.min(cz + 1, nz - 1); z++)
        for (let y = Math.max(cy - 1, 0); y <= Math.min(cy + 1, ny - 1); y++)
          for (let x = Math.max(cx - 1, 0); x <= Math.min(cx + 1, nx - 1); x++) {
            const neighbour = x + nx * (y + ny * z);
            if (marks[neighbour] < weakEdge) continue;
            marks[neighbour] = 1;
            pending.push(neighbour);
          }
    }
  }
  for (let i = 0; i < marks.length; i++) if (marks[i] === weakEdge) marks[i] = 0;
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
  const { varianceMm2, lowThreshold, highThreshold } = { ...cannyDefaults, ...options };
  if (!(varianceMm2 > 0 && lowThreshold >= 0 && highThreshold >= lowThreshold)) {
    throw new TomokitError('bad-argument', 'edges need a positive variance and thresholds 0 ≤ low ≤ high');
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
  const curvature = new Float32Array(nx * ny * Math.min(nz, depth + 2 * halo));
  for (let z = 0; z < nz; z += depth) {
    await reportProgress(options, { stage: 'finding contours', done: z, total: nz });
    const first = Math.max(z - halo, 0);
    const size: Vec3 = [nx, ny, Math.min(z + depth + halo, nz) - first];
    const blurred = await blur(cropVolume(volume, { start: [0, 0, first], size }), taps);
    const slab = { blurred, curvature, size, from: z - first, to: Math.min(z + depth, nz) - first };
    markCandidates(marks.subarray(first * nx * ny), slab, lowThreshold, highThreshold);
  }
  keepConnected(marks, volume.size);
  return labelMapOn(volume, marks);
}

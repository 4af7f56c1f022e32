import * as tf from '@tensorflow/tfjs-core';
import { takeValues } from '@tomokit/ops3d/internal';
import {
  type TaskOptions,
  type Vec3,
  type Volume,
  connectedComponents,
  cropVolume,
  labelMapOn,
  perAxis,
  reportProgress,
} from '@tomokit/volume';
import type { Processing } from './recipe.js';

type TilePredictor = (tiles: tf.Tensor5D) => tf.Tensor;

/** Voxels from this probability up form the candidates. */
const candidateLevel = 0.25;
/** A candidate too large for a cube of this side is clear enough without test-time augmentation. */
const candidateVoxels = 16;
/** Shifts of up to this either way cover every alignment with the pooling grid. */
const shiftVoxels = 2;
const keptVoxels = candidateVoxels + 2 * shiftVoxels;
/** Bounds the time on a scan that is full of candidates. The surest come first. */
const mostCandidates = 24;

/** A small component: the corner of the cube round it, and its voxels, within that cube and in the scan. */
interface Candidate {
  readonly corner: Vec3;
  readonly voxels: { readonly at: Vec3; readonly index: number }[];
}

function findCandidates(probability: Volume, leastVoxels: number): Candidate[] {
  const { data, size } = probability;
  const found = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i++) if (data[i] >= candidateLevel) found[i] = 1;
  const { ids, components } = connectedComponents(labelMapOn(probability, found));
  return components
    .filter(({ voxels }) => voxels >= leastVoxels)
    .flatMap(({ id, voxels: count, centroidVoxel }) => {
      const corner = perAxis((axis) => Math.ceil(centroidVoxel[axis] - candidateVoxels / 2));
      const voxels: Candidate['voxels'] = [];
      let peak = 0;
      cropVolume(ids, { start: corner, size: perAxis(() => candidateVoxels), fill: 0 }).data.forEach(
        (other, i) => {
          if (other !== id) return;
          const at = perAxis((axis) => Math.floor(i / candidateVoxels ** axis) % candidateVoxels);
          const index = ((corner[2] + at[2]) * size[1] + corner[1] + at[1]) * size[0] + corner[0] + at[0];
          voxels.push({ at, index });
          peak = Math.max(peak, data[index]);
        },
      );
      return voxels.length === count ? [{ corner, voxels, peak }] : [];
    })
    .sort((a, b) => b.peak - a.peak)
    .slice(0, mostCandidates);
}

/** A candidate's probabilities in the nth view: mirrored by the bits of n, with its axes turned, and shifted. */
async function lookAt(
  scan: Volume,
  { corner, voxels }: Candidate,
  n: number,
  predict: TilePredictor,
  marginVoxels: number,
): Promise<number[]> {
  const shift = perAxis((axis) => 1 + ((n * (2 * axis + 1) + axis * (n >> 2)) % (2 * shiftVoxels)));
  const side = keptVoxels + 2 * marginVoxels;
  const start = perAxis((axis) => corner[axis] - shift[axis] - marginVoxels);
  const cube = cropVolume(scan, { start, size: [side, side, side], fill: 0 });
  const mirrored = [1, 2, 3].filter((axis) => (n >> (axis - 1)) & 1);
  const turn = (by: number): number[] => [0, ...perAxis((axis) => 1 + ((axis + by) % 3))];
  const values = await takeValues(
    tf.tidy(() => {
      const view = tf.transpose(
        tf.reverse(tf.tensor(cube.data as Float32Array, [1, side, side, side]), mirrored),
        turn(n),
      );
      const seen = tf.reshape(predict(tf.expandDims(view, 4)), [1, keptVoxels, keptVoxels, keptVoxels]);
      return tf.reverse(tf.transpose(seen, turn(2 * n)), mirrored);
    }),
  );
  return voxels.map(
    ({ at: [x, y, z] }) => values[((z + shift[2]) * keptVoxels + y + shift[1]) * keptVoxels + x + shift[0]],
  );
}

/**
 * Test-time augmentation: replaces each small candidate's probabilities, in place, by their mean over
 * `secondLooks` views. A sac looks like one in every view, but a bifurcation or a stump only in some.
 */
export async function lookAgain(
  scan: Volume<Float32Array>,
  probability: Volume<Float32Array>,
  predict: TilePredictor,
  { secondLooks = 0, marginVoxels, minVolumeMm3, voxelMm }: Processing,
  options: TaskOptions,
): Promise<void> {
  if (secondLooks === 0) return;
  // Interpolation onto the scan's grid may enlarge a component a little.
  const candidates = findCandidates(probability, minVolumeMm3 / voxelMm ** 3 / 2);
  for (const [done, candidate] of candidates.entries()) {
    const sums = new Float64Array(candidate.voxels.length);
    for (let n = 0; n < secondLooks; n++)
      (await lookAt(scan, candidate, n, predict, marginVoxels)).forEach((value, i) => (sums[i] += value));
    candidate.voxels.forEach(({ index }, i) => (probability.data[index] = sums[i] / secondLooks));
    await reportProgress(options, { stage: 'second look', done: done + 1, total: candidates.length });
  }
}

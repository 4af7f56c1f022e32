import * as tf from '@tensorflow/tfjs-core';
import { type Box, planTiles } from '@tomokit/patch-sampler';
import type { Baseline } from '@tomokit/networks';
import { meanLogits } from '@tomokit/training/internal';
import {
  type Grid,
  type LabelMap,
  type Volume,
  cropVolume,
  invertAffine,
  labelMapOn,
  multiplyAffines,
  perAxis,
  reportProgress,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { reach } from '@tomokit/volume/internal';
import type { BaselinePreprocessing } from './settings.js';
import { labelCoarseToFine } from '../coarse-to-fine.js';
import { networkPositions } from '../frame.js';
import { type LabelOptions, type Labelled, type LogitSource, labelDensely } from '../labelling.js';
import { patchTensor, scaleScan } from '../patches.js';

/** The cell side, in patch voxels, of the finest feature grid that each network samples at its queries. */
const cellSides = { 'unet-2d': 1, 'unet-3d': 1, 'swin-unetr-v2': 1, impulse: 2 };

/** The box of the target's voxels round a box of the scaled scan's. It is empty if the two do not meet. */
function boxAround({ start, size }: Box, scaled: Grid, target: Grid): Box {
  const toTarget = multiplyAffines(invertAffine(target.affine), scaled.affine);
  const corner = scalingAffine(
    [1, 1, 1],
    perAxis((axis) => start[axis] - 0.5),
  );
  const range = reach(
    perAxis((axis) => size[axis] + 1),
    multiplyAffines(toTarget, corner),
  );
  const first = perAxis((axis) => Math.max(Math.floor(range[axis][0]), 0));
  const end = perAxis((axis) => Math.min(Math.ceil(range[axis][1]) + 1, target.size[axis]));
  return { start: first, size: perAxis((axis) => Math.max(end[axis] - first[axis], 0)) };
}

/** Writes the labels of those voxels of `box` whose nearest voxel in the scaled scan is in `kept`. */
function paste(labels: Uint8Array, box: Box, kept: Box, scaled: Grid, into: LabelMap): void {
  const m = multiplyAffines(invertAffine(scaled.affine), into.affine);
  const [[x0, y0, z0], [nx, ny, nz]] = [box.start, box.size];
  const low = perAxis((axis) => (kept.start[axis] > 0 ? kept.start[axis] - 0.5 : -Infinity));
  const high = perAxis((axis) => {
    const end = kept.start[axis] + kept.size[axis];
    return end < scaled.size[axis] ? end - 0.5 : Infinity;
  });
  function isKept(x: number, y: number, z: number, axis: number): boolean {
    const index = m[4 * axis] * x + m[4 * axis + 1] * y + m[4 * axis + 2] * z + m[4 * axis + 3];
    return index >= low[axis] && index < high[axis];
  }
  for (let z = z0, i = 0; z < z0 + nz; z++)
    for (let y = y0; y < y0 + ny; y++)
      for (let x = x0; x < x0 + nx; x++, i++) {
        if (labels[i] === 0 || !isKept(x, y, z, 0) || !isKept(x, y, z, 1) || !isKept(x, y, z, 2)) continue;
        into.data[x + into.size[0] * (y + into.size[1] * z)] = labels[i];
      }
}

/** Labels a grid from one patch. Only a batch of its logits exists at a time. */
async function labelFromPatch(
  networks: readonly Baseline[],
  patch: Volume,
  { size, affine }: Grid,
  { dense, signal }: LabelOptions,
): Promise<Uint8Array> {
  const toPatch = invertAffine(patch.affine);
  const encoded = tf.tidy(() => {
    const input = patchTensor([patch]);
    return networks.map((network) => network.encode(input));
  });
  const source: LogitSource = (voxels) => {
    const indices = networkPositions({ grid: { size, affine }, voxels }, toPatch);
    return meanLogits(networks, (network, i) => {
      const logits = network.decode(encoded[i], indices);
      return logits.data<'float32'>().finally(() => logits.dispose());
    });
  };
  try {
    if (dense) return await labelDensely(voxelCount({ size }), source, { signal });
    const placed = { size, affine: multiplyAffines(toPatch, affine) };
    return await labelCoarseToFine(placed, cellSides[networks[0].config.kind], source, { signal });
  } finally {
    tf.dispose(encoded);
  }
}

/** Runs a baseline patch by patch, and reads each patch's logits at the target's own voxels. */
export async function labelWithBaseline(
  networks: readonly Baseline[],
  preprocessing: BaselinePreprocessing,
  { scan, target }: { scan: Volume; target: Grid },
  options: LabelOptions,
): Promise<Labelled> {
  const scaled = await scaleScan(scan, preprocessing, options);
  const found = labelMapOn(target, new Uint8Array(voxelCount(target)));
  const { patchVoxels: tileVoxels, marginVoxels } = preprocessing;
  const tiles = planTiles(scaled.size, { tileVoxels, marginVoxels, keepInside: true });
  for (const [i, { input, kept }] of tiles.entries()) {
    await reportProgress(options, {
      stage: 'labelling',
      done: Math.floor((100 * i) / tiles.length),
      total: 100,
    });
    const box = boxAround(kept, scaled, target);
    if (voxelCount(box) === 0) continue;
    const affine = multiplyAffines(target.affine, scalingAffine([1, 1, 1], box.start));
    const patch = cropVolume(scaled, { ...input, fill: 0 });
    paste(
      await labelFromPatch(networks, patch, { size: box.size, affine }, options),
      box,
      kept,
      scaled,
      found,
    );
  }
  return { found, findings: [] };
}

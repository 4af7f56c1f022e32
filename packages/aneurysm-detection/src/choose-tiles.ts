import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, volumeToTensor } from '@tomokit/ops3d';
import { takeValues } from '@tomokit/ops3d/internal';
import type { Box, Tile } from '@tomokit/patch-sampler';
import { axisNeighbours, resampleVolume } from '@tomokit/transforms';
import {
  type Grid,
  type LabelMap,
  type Volume,
  coveringGrid,
  invertAffine,
  multiplyAffines,
  perAxis,
  spacingMm,
  volumeOn,
} from '@tomokit/volume';
import type { Levels } from './levels.js';
import type { Brain } from './preprocess.js';
import type { Processing } from './recipe.js';

const surveyMm = 0.8;

/**
 * The intensity above which the smoothed scan may show blood: a tenth of the way from tissue to the large
 * arteries. If those are very bright, it is lowered towards 1.5 times tissue, so that small ones still count.
 */
export function bloodLevel({ lowest, tissue, artery }: Levels): number {
  const contrast = artery - tissue;
  return tissue + Math.min(0.1 * contrast, Math.max(0.5 * (tissue - lowest), 0.02 * contrast));
}

/** The mean over a cube of 2.4 mm, about the smallest aneurysm's size. It leaves little of the noise. */
async function survey(scan: Volume): Promise<Volume<Float32Array>> {
  const spacing = spacingMm(scan.affine);
  const grid = coveringGrid(
    scan,
    perAxis((axis) => Math.max(surveyMm, spacing[axis])),
  );
  const coarse = await resampleVolume(scan, { grid });
  const blurred = tf.tidy(() =>
    spacingMm(grid.affine).reduce((x, mm, axis) => {
      const tap = (surveyMm / mm) ** 2 / 3;
      return filterAxis(x, [tap, 1 - 2 * tap, tap], { axis: 2 - axis, border: 'repeat' });
    }, volumeToTensor(coarse)),
  );
  return volumeOn(grid, await takeValues(blurred));
}

function exceeds({ data, size }: Volume<Float32Array>, { start, size: box }: Box, level: number): boolean {
  for (let z = start[2]; z < start[2] + box[2]; z++)
    for (let y = start[1]; y < start[1] + box[1]; y++)
      for (let i = (z * size[1] + y) * size[0] + start[0], end = i + box[0]; i < end; i++)
        if (data[i] > level) return true;
  return false;
}

/**
 * The tiles of `grid` whose kept region is near blood: within the radius of the smallest detection, plus a
 * voxel for interpolation. The choice depends on neither the weights nor the threshold.
 */
export async function tilesNearBlood(
  tiles: readonly Tile[],
  grid: Grid,
  { stripped, levels }: Brain,
  { minVolumeMm3, voxelMm }: Processing,
): Promise<Tile[]> {
  const blurred = await survey(stripped);
  const level = bloodLevel(levels);
  const reachMm = Math.cbrt((3 * minVolumeMm3) / (4 * Math.PI)) + voxelMm;
  const reach = spacingMm(blurred.affine).map((mm) => reachMm / mm);
  const m = multiplyAffines(invertAffine(blurred.affine), grid.affine);
  const nearest = (axis: number, index: number, side: number): number =>
    Math.min(
      Math.max(Math.round(m[5 * axis] * index + m[4 * axis + 3] + side * reach[axis]), 0),
      blurred.size[axis] - 1,
    );
  return tiles.filter(({ kept }) => {
    const start = perAxis((axis) => nearest(axis, kept.start[axis], -1));
    const size = perAxis(
      (axis) => nearest(axis, kept.start[axis] + kept.size[axis] - 1, 1) - start[axis] + 1,
    );
    return exceeds(blurred, { start, size }, level);
  });
}

/** Clears the voxels of the mask whose probability would depend on a skipped tile of `grid`. */
export function clearTiles(mask: LabelMap<Uint8Array>, skipped: readonly Tile[], grid: Grid): void {
  const neighbours = axisNeighbours(grid, mask);
  for (const { kept } of skipped) {
    const [xs, ys, zs] = neighbours.map(({ below, above }, axis) => [
      above.findLastIndex((index) => index < kept.start[axis]) + 1,
      below.findLastIndex((index) => index < kept.start[axis] + kept.size[axis]) + 1,
    ]);
    for (let z = zs[0]; z < zs[1]; z++)
      for (let y = ys[0]; y < ys[1]; y++) {
        const row = (z * mask.size[1] + y) * mask.size[0];
        mask.data.fill(0, row + xs[0], row + xs[1]);
      }
  }
}

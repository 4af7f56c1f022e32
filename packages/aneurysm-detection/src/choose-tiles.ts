import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, volumeToTensor } from '@tomokit/ops3d';
import { resampleAlongAxes } from '@tomokit/ops3d/internal';
import type { Box, Tile } from '@tomokit/patch-sampler';
import { type Grid, type Volume, perAxis, spacingMm, volumeOn } from '@tomokit/volume';
import type { Levels } from './levels.js';
import type { Brain } from './preprocess.js';
import type { Processing } from './recipe.js';
import { axisPositions, coveringGrid, takeValues } from './resample.js';

const surveyMm = 0.8;

/**
 * The value in a survey from which there may be blood: a tenth of the way from tissue to the large arteries. Where
 * those are very bright, smaller ones need not be, so half as bright again as tissue is always enough.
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
  const coarse = await resampleAlongAxes(scan, grid);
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
 * The tiles of `grid` that keep a voxel near blood: within the radius of the smallest detection, plus a voxel
 * for interpolation. The choice depends on neither the weights nor the threshold.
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
  const positions = axisPositions(blurred, grid);
  const nearest = (axis: number, index: number, side: number): number =>
    Math.min(Math.max(Math.round(positions[axis][index] + side * reach[axis]), 0), blurred.size[axis] - 1);
  return tiles.filter(({ kept }) => {
    const start = perAxis((axis) => nearest(axis, kept.start[axis], -1));
    const size = perAxis(
      (axis) => nearest(axis, kept.start[axis] + kept.size[axis] - 1, 1) - start[axis] + 1,
    );
    return exceeds(blurred, { start, size }, level);
  });
}

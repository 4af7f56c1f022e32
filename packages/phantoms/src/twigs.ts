import {
  type LabelMap,
  type Random,
  affineDeterminant,
  drawIndex,
  drawUniform,
  perAxis,
  spacingMm,
} from '@tomokit/volume';
import { voxelAt } from '@tomokit/volume/internal';
import { nearestIndex } from './positions.js';
import { advance, drawDirection, unit } from './vectors.js';

const arteryMm3PerTwig = 90;
const stepMm = 0.3;

/**
 * Faint winding branches, finer than a mask records but present in every real scan. Gives voxels outside the
 * mask's arteries, and the blood at each in voxel volumes.
 */
export function drawTwigs(
  random: Random,
  mask: LabelMap,
  arteries: Int32Array,
  density: number,
): { voxels: number[]; blood: number[] } {
  const spacing = spacingMm(mask.affine);
  const voxelMm3 = Math.abs(affineDeterminant(mask.affine));
  const voxels: number[] = [];
  const blood: number[] = [];
  for (let left = Math.floor((density * arteries.length * voxelMm3) / arteryMm3PerTwig); left > 0; left--) {
    let position = voxelAt(arteries[drawIndex(random, arteries.length)], mask.size);
    let [heading, bend] = [drawDirection(random), drawDirection(random)];
    const areaMm2 = Math.PI * drawUniform(random, 0.3, 0.65) ** 2;
    const steps = drawUniform(random, 15, 50) / stepMm;
    for (let step = 0; step < steps; step++) {
      bend = unit(advance(bend, drawDirection(random), 0.4));
      heading = unit(advance(heading, bend, 0.07));
      position = advance(
        position,
        perAxis((axis) => heading[axis] / spacing[axis]),
        stepMm,
      );
      const index = nearestIndex(position, mask.size);
      if (index < 0) break;
      if (mask.data[index] !== 0) continue;
      voxels.push(index);
      blood.push((areaMm2 * stepMm * (1 - (step / steps) ** 2)) / voxelMm3);
    }
  }
  return { voxels, blood };
}

import * as tf from '@tensorflow/tfjs-core';
import { interpolateAxis, volumeToTensor } from '@tomokit/ops3d';
import { type Volume, perAxis, percentiles, spacingMm, volumeOn, withSpacing } from '@tomokit/volume';
import { readResult } from './gradient.js';

/** Fine enough to show the dark tables of the skull. */
const surveyMm = 1;
/** Brighter things, such as arteries and faulty voxels, count as this bright. */
const brightest = 2;

/** In a survey, anything dimmer is air or bone. */
export const airLevel = 0.3;

/** The scan at about 1 mm, scaled so that the background is 0 and typical tissue is 1. */
export async function surveyScan(scan: Volume): Promise<Volume<Float32Array>> {
  const spacing = spacingMm(scan.affine);
  const grid = withSpacing(
    scan,
    perAxis((axis) => Math.max(surveyMm, spacing[axis])),
  );
  const data = await readResult(() =>
    grid.size.reduce((input, count, axis) => {
      const positions = Array.from({ length: count }, (_, i) => ((i + 0.5) * scan.size[axis]) / count - 0.5);
      const output = interpolateAxis(input, positions, { axis: 2 - axis });
      tf.dispose(input);
      return output;
    }, volumeToTensor(scan)),
  );
  const [floor, ceiling] = percentiles(data, [1, 99]);
  if (ceiling === floor) return volumeOn(grid, data.fill(0));
  // The median of what is clearly not air does not depend on how much air the field of view holds.
  const [tissue] = percentiles(data, [50], { above: floor + (ceiling - floor) / 5 });
  for (let i = 0; i < data.length; i++)
    data[i] = Math.max(0, Math.min(brightest, (data[i] - floor) / (tissue - floor)));
  return volumeOn(grid, data);
}

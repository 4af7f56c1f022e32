// What the network sees of a scan, in training and prediction alike.
import { checkFinite } from '@tomokit/training/internal';
import { normaliseVolume, resampleVolume } from '@tomokit/transforms';
import {
  type Grid,
  type LabelMap,
  type TaskOptions,
  type Vec3,
  type Volume,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';
import { closestRasGrid, tracked, withAxesOf } from '@tomokit/volume/internal';
import type { SlidingWindowPreprocessing } from './config.js';

/** Flips and transposes a volume so that its x, y and z point most nearly along `axes`, such as `LPS`. */
export function withAxes<Voxels extends Volume | LabelMap>(volume: Voxels, axes: string): Voxels {
  const affine = scalingAffine([0, 0, 0]);
  for (const [axis, letter] of [...axes].entries()) {
    const at = 'RASLPI'.indexOf(letter);
    affine[4 * (at % 3) + axis] = at < 3 ? 1 : -1;
  }
  return withAxesOf(volume, { size: [1, 1, 1], affine });
}

/** The size and spacing that a grid has once it is so turned. */
export function gridWithAxes(grid: Grid, axes: string): Grid {
  const { size, affine } = closestRasGrid(grid);
  const along = (values: Vec3) => perAxis((axis) => values['RASLPI'.indexOf(axes[axis]) % 3]);
  return { size: along(size), affine: scalingAffine(along(spacingMm(affine))) };
}

/** For those who run the network elsewhere. */
export const describeInput = ({
  channels,
  axes,
  spacingMm,
  patchVoxels,
}: SlidingWindowPreprocessing): string =>
  `Patches of ${patchVoxels.join('×')} voxels of about ${spacingMm.join('×')} mm, with x, y and z along ${axes}. ` +
  `The channels are ${channels.map(({ name }) => name).join(', ')}, each normalised after resampling as the metadata's preprocessing says.`;

export async function prepareChannels(
  scan: readonly Volume[],
  { channels, axes, spacingMm, order }: SlidingWindowPreprocessing,
  listeners: TaskOptions,
): Promise<Volume<Float32Array>[]> {
  const prepared = [];
  for await (const [i, { name, normalisation }] of tracked(channels, 'resampling', listeners)) {
    checkFinite(scan[i], `channel ${name}`, 'its background');
    const resampled = await resampleVolume(withAxes(scan[i], axes), {
      spacingMm,
      order,
      signal: listeners.signal,
    });
    prepared.push(normaliseVolume(resampled, normalisation));
  }
  return prepared;
}

// What the network sees of a scan, in training and prediction alike.
import { checkFinite } from '@tomokit/training/internal';
import { type Order, normaliseVolume, resampleVolume } from '@tomokit/transforms';
import { cropTo, nonzeroBox, nonzeroMask, ordersFor } from '@tomokit/transforms/internal';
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

/** The size and spacing that a grid has after `withAxes`. */
export function gridWithAxes(grid: Grid, axes: string): Grid {
  const { size, affine } = closestRasGrid(grid);
  const along = (values: Vec3) => perAxis((axis) => values['RASLPI'.indexOf(axes[axis]) % 3]);
  return { size: along(size), affine: scalingAffine(along(spacingMm(affine))) };
}

/** Describes the network's input in words, for an exported ONNX file. */
export function describeInput(preprocessing: SlidingWindowPreprocessing): string {
  const { channels, axes, crop, spacingMm, patchVoxels, regions } = preprocessing;
  return (
    `Patches of ${patchVoxels.join('×')} voxels of about ${spacingMm.join('×')} mm, with x, y and z along ${axes}. ` +
    `The channels are ${channels.map(({ name }) => name).join(', ')}, each ${crop ? 'cut to the box where any is not 0, and normalised before' : 'normalised after'} resampling as the metadata's preprocessing says.` +
    (regions
      ? ' There is a logit for each label but the background, which is above 0 in its whole region.'
      : '')
  );
}

/** Cuts any volume on a scan's grid to the part that the network sees. */
export function cropperFor(
  scan: readonly Volume[],
  { crop }: SlidingWindowPreprocessing,
): <Voxels extends Volume | LabelMap>(volume: Voxels) => Voxels {
  const box = crop && nonzeroBox(scan);
  return (volume) => (box ? cropTo(volume, box) : volume);
}

/** With cubic splines, an axis that is much coarser than the others takes the nearest slice, as in nnU-Net. */
export const ordersOf = (
  grid: Grid,
  { order = 1, spacingMm: toMm }: SlidingWindowPreprocessing,
): [Order, Order, Order] =>
  ordersFor({ order, separate: order === 3 ? null : false }, spacingMm(grid.affine), toMm);

/** `scan` is already cropped. */
export async function prepareChannels(
  scan: readonly Volume[],
  preprocessing: SlidingWindowPreprocessing,
  listeners: TaskOptions,
): Promise<Volume<Float32Array>[]> {
  const { channels, axes, crop, spacingMm } = preprocessing;
  const body =
    crop && channels.some(({ normalisation }) => normalisation.masked) && withAxes(nonzeroMask(scan), axes);
  const prepared = [];
  for await (const [i, { name, normalisation }] of tracked(channels, 'resampling', listeners)) {
    checkFinite(scan[i], `channel ${name}`, 'its background');
    const mask = normalisation.masked && body && body.data.includes(1) ? body : undefined;
    const normalise = (volume: Volume) => normaliseVolume(volume, { ...normalisation, mask });
    const resample = (volume: Volume) =>
      resampleVolume(volume, { spacingMm, order: ordersOf(volume, preprocessing), signal: listeners.signal });
    const turned = withAxes(scan[i], axes);
    prepared.push(crop ? await resample(normalise(turned)) : normalise(await resample(turned)));
  }
  return prepared;
}

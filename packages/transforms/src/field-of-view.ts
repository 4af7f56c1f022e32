import { type LabelMap, type Random, type Vec3, type Volume, drawIndex } from '@tomokit/volume';
import { checkFill, checkRandom, checkVolume, copyOf } from '@tomokit/volume/internal';

/** A simulated crop of a patch's field of view along one axis; 0 is x. */
export interface FieldOfView {
  readonly axis: number;
  /** The slices that are lost at the axis's start and at its end. */
  readonly lost: readonly [start: number, end: number];
}

/** Draws a field of view that loses up to half of a patch of `size` at one face, most often along z. */
export function drawFieldOfView(random: Random, size: Vec3): FieldOfView {
  checkRandom(random);
  const axis = random() < 0.7 ? 2 : drawIndex(random, 2);
  const slices = drawIndex(random, size[axis] / 2);
  return { axis, lost: random() < 0.5 ? [slices, 0] : [0, slices] };
}

/** An image or a label map with `fill` beyond the field of view. */
export function cropFieldOfView<Voxels extends Volume | LabelMap>(
  volume: Voxels,
  { axis, lost }: FieldOfView,
  { fill = 0 } = {},
): Voxels {
  checkVolume(volume, 'the volume');
  const { size } = volume;
  checkFill(volume.data, fill);
  const data = copyOf(volume.data);
  const stride = [1, size[0], size[0] * size[1]][axis];
  const period = stride * size[axis];
  for (let start = 0; start < data.length; start += period) {
    data.fill(fill, start, start + stride * lost[0]);
    data.fill(fill, start + period - stride * lost[1], start + period);
  }
  return { ...volume, data };
}

import { type LabelMap, TomokitError, type Volume, createGrid, perAxis, volumeOn } from '@tomokit/volume';
import { copyOf } from '@tomokit/volume/internal';
import { encodeVolume } from '../bytes.js';
import { type VoxelOptions, trueValues } from '../voxels.js';
import { volumeOfArray } from './arrays.js';

/** The part of NiiVue's `NVImage` that is read. */
export interface NiivueImage {
  readonly hdr: { dims: number[]; affine: number[][]; scl_slope: number; scl_inter: number } | null;
  readonly img?: ArrayLike<number>;
}

/** Converts a volume to a NiiVue image, using the `NVImage` class that you pass. */
export async function toNiivueImage<Image>(
  volume: Volume | LabelMap,
  NVImage: { loadFromUrl(options: { url: ArrayBuffer; name: string }): Promise<Image> },
): Promise<Image> {
  // Drop the source's qform and sform, or NiiVue might use the one that is not the volume's affine.
  const { buffer } = await encodeVolume({ ...volume, source: undefined }, { compress: false });
  return NVImage.loadFromUrl({ url: buffer, name: 'volume.nii' });
}

/** Copies a NiiVue image into a volume, with NiiVue's affine and with slope and intercept applied. */
export function fromNiivueImage({ hdr, img }: NiivueImage, options: VoxelOptions = {}): Volume {
  if (!hdr || !img) throw new TomokitError('bad-argument', 'the NiiVue image has not been loaded');
  const grid = createGrid({
    size: perAxis((axis) => hdr.dims[axis + 1]),
    affine: hdr.affine.flat(),
    space: 'RAS',
  });
  const scaling = hdr.scl_slope
    ? { slope: hdr.scl_slope, intercept: hdr.scl_inter || 0 }
    : { slope: 1, intercept: 0 };
  return volumeOn(grid, trueValues(copyOf(volumeOfArray(grid, img).data), scaling, options));
}

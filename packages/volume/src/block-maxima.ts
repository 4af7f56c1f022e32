import { type Vec3, multiplyAffines, perAxis, scalingAffine } from './affine.js';
import { checkOptions } from './arguments.js';
import { TomokitError } from './errors.js';
import { type LabelMap, type Volume, checkVolume, sameKindOn, voxelCount, zerosLike } from './volume.js';

/** How a volume is divided into blocks. */
export interface BlockOptions {
  /** The voxels along each side of a block. */
  readonly block: Vec3;
  /** The box to divide. Default: the whole volume. Its last blocks may be smaller. */
  readonly start?: Vec3;
  readonly size?: Vec3;
}

/**
 * Downsamples a volume to the maximum of each block (max pooling), placed at the block's centre. Unlike a
 * mean, it keeps thin vessels bright. Blocks as deep as the box give a maximum-intensity projection.
 */
export function blockMaxima<Voxels extends Volume | LabelMap>(volume: Voxels, options: BlockOptions): Voxels {
  checkVolume(volume, 'the volume');
  checkOptions(options, '{ block: [2, 2, 2] }');
  const { block, start = [0, 0, 0], size = volume.size } = options;
  const fits = (axis: number): boolean =>
    [block?.[axis] - 1, start[axis], size[axis] - 1, volume.size[axis] - start[axis] - size[axis]].every(
      (count) => Number.isInteger(count) && count >= 0,
    );
  if (![0, 1, 2].every(fits)) {
    throw new TomokitError('bad-argument', 'blocks need whole, positive sides and a box within the volume');
  }
  const centre = perAxis((axis) => start[axis] + (block[axis] - 1) / 2);
  const grid = {
    size: perAxis((axis) => Math.ceil(size[axis] / block[axis])),
    affine: multiplyAffines(volume.affine, scalingAffine(block, centre)),
  };
  const { data } = volume;
  const maxima = zerosLike(data, voxelCount(grid));
  const [width] = block;
  for (let z = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++) {
      const isFirstRow = y % block[1] === 0 && z % block[2] === 0;
      let to = (Math.floor(z / block[2]) * grid.size[1] + Math.floor(y / block[1])) * grid.size[0];
      let from = ((start[2] + z) * volume.size[1] + start[1] + y) * volume.size[0] + start[0];
      for (const rowEnd = from + size[0]; from < rowEnd; to++) {
        let most = isFirstRow ? data[from] : maxima[to];
        for (const end = Math.min(from + width, rowEnd); from < end; from++)
          if (data[from] > most) most = data[from];
        maxima[to] = most;
      }
    }
  return sameKindOn(volume, grid, maxima);
}

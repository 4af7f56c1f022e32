import { type Vec3, multiplyAffines, perAxis, scalingAffine } from './affine.js';
import { checkOptions } from './arguments.js';
import { TomokitError } from './errors.js';
import {
  type LabelMap,
  type Volume,
  checkFill,
  checkValues,
  checkVolume,
  createGrid,
  sameKindOn,
  voxelCount,
  zerosLike,
} from './volume.js';

/** A box of voxels. */
export interface CropOptions {
  /** The index of the first voxel kept. */
  readonly start: Vec3;
  readonly size: Vec3;
  /** The value of voxels beyond the volume. Without it, a box that reaches beyond is an error. */
  readonly fill?: number;
}

/** Crops, or with `fill` pads, a volume to a box. The result is a copy at the same world position. */
export function cropVolume<Voxels extends Volume | LabelMap>(volume: Voxels, options: CropOptions): Voxels {
  checkVolume(volume, 'the volume');
  checkOptions(options, '{ start, size }');
  const { start, size, fill } = options;
  checkValues(start, "a crop's start");
  if (start.length !== 3 || !start.every(Number.isInteger)) {
    throw new TomokitError('bad-argument', `a crop starts at a whole voxel, not at ${start.join(', ')}`);
  }
  const affine = multiplyAffines(volume.affine, scalingAffine([1, 1, 1], start));
  const grid = createGrid({ size, affine, space: 'RAS' });
  const low = perAxis((axis) => Math.max(0, start[axis]));
  const high = perAxis((axis) => Math.min(volume.size[axis], start[axis] + size[axis]));
  if (fill === undefined && size.some((length, axis) => high[axis] - low[axis] < length)) {
    throw new TomokitError(
      'bad-argument',
      `a crop of ${size.join('×')} at ${start.join(', ')} leaves the volume of ${volume.size.join('×')}; pass fill to pad it`,
    );
  }
  const data = zerosLike(volume.data, voxelCount(grid));
  if (fill !== undefined && fill !== 0) {
    checkFill(data, fill);
    data.fill(fill);
  }
  for (let z = low[2]; z < high[2] && low[0] < high[0]; z++)
    for (let y = low[1]; y < high[1]; y++) {
      const from = (z * volume.size[1] + y) * volume.size[0];
      const to = ((z - start[2]) * size[1] + y - start[1]) * size[0] - start[0];
      data.set(volume.data.subarray(from + low[0], from + high[0]), to + low[0]);
    }
  return sameKindOn(volume, grid, data);
}

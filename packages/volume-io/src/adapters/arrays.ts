import { type Grid, type Volume, type VoxelArray, volumeOn, voxelCount } from '@tomokit/volume';
import { dataTypeOfArray } from '../data-types.js';
import { notScalar } from '../header.js';

/** Wraps another library's array as a volume. Only 64-bit integers are copied, into doubles. */
export function volumeOfArray(grid: Grid, data: ArrayLike<number | bigint> | null | undefined): Volume {
  const { name } = dataTypeOfArray(data);
  const perVoxel = data!.length / voxelCount(grid);
  if (perVoxel > 1 && Number.isInteger(perVoxel))
    throw notScalar(`colours, vectors or time series of ${perVoxel} values`);
  return volumeOn(grid, name.endsWith('int64') ? Float64Array.from(data!, Number) : (data as VoxelArray));
}

import type { VoxelArray } from '@tomokit/volume';

/** An array that has been put away. */
export interface CachedArray<Data extends VoxelArray = VoxelArray> {
  /** The values from `start` up to `end`, by default all. Do not change them. */
  read(start?: number, end?: number): Data;
}

/** Where training keeps the large arrays of its prepared cases. */
export interface ArrayCache {
  /** Do not change the array afterwards. */
  put<Data extends VoxelArray>(array: Data): CachedArray<Data>;
}

/** Keeps the arrays themselves, so memory grows with the cohort. */
export const memoryCache: ArrayCache = {
  put: (array) => ({ read: (start, end) => array.subarray(start, end) as typeof array }),
};

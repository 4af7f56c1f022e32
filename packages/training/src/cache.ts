import type { VoxelArray } from '@tomokit/volume';

/** A handle to an array in an `ArrayCache`. */
export interface CachedArray<Data extends VoxelArray = VoxelArray> {
  /**
   * Reads the values from `start` up to `end`, by default all. Do not change them. `spent` is an earlier
   * result that you no longer need, whose memory may be reused.
   */
  read(start?: number, end?: number, spent?: Data): Data;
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

/** Puts the voxels of a case's volumes in the cache, and gives the function that brings the case back. */
export function putAway<Value>(value: Value, cache: ArrayCache): () => Value {
  if (ArrayBuffer.isView(value)) return readerOf(cache.put(value as unknown as VoxelArray)) as () => Value;
  if (typeof value !== 'object' || value === null) return readerOf({ read: () => value });
  const parts = Object.entries(value).map(([key, part]): Part => [key, putAway(part as unknown, cache)]);
  return joinerOf(Array.isArray(value), parts) as () => Value;
}

type Part = [key: string, read: () => unknown];

// Defined outside `putAway`, so that the closures do not keep its arrays in memory.
function readerOf<Value>(kept: { read(): Value }): () => Value {
  return () => kept.read();
}

const joinerOf = (isList: boolean, parts: readonly Part[]) => (): unknown =>
  Object.assign(isList ? [] : {}, Object.fromEntries(parts.map(([key, read]) => [key, read()])));

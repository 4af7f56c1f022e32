// Generators of candidate centres: voxels in an intensity band, skipping any that are excluded by then.
import { type Random, type Volume, drawIndex } from '@tomokit/volume';
import { countingSort, shuffle } from '@tomokit/volume/internal';
import type { Exclusion } from './exclusion.js';

/** Above the first and up to the second. */
type Band = readonly [above: number, atMost: number];

function nextAbove(data: Volume['data'], above: number, from: number): number {
  let i = from;
  while (
    i + 4 <= data.length &&
    !(data[i] > above || data[i + 1] > above || data[i + 2] > above || data[i + 3] > above)
  )
    i += 4;
  while (i < data.length && !(data[i] > above)) i++;
  return i;
}

function listBand({ data }: Volume, [above, atMost]: Band, excluded?: Exclusion): Int32Array {
  let listed = new Int32Array(2 ** 16);
  let count = 0;
  for (let i = nextAbove(data, above, 0); i < data.length; i = nextAbove(data, above, i + 1)) {
    if (data[i] > atMost || excluded?.holds(i)) continue;
    if (count === listed.length) {
      const shorter = listed;
      listed = new Int32Array(4 * count);
      listed.set(shorter);
    }
    listed[count++] = i;
  }
  return listed.subarray(0, count);
}

function* thoseLeft(voxels: Int32Array, excluded: Exclusion): Generator<number> {
  const nextFrom = (i: number): number => {
    while (i < voxels.length && excluded.holds(voxels[i])) i++;
    return i;
  };
  for (let i = nextFrom(0); i < voxels.length; i = nextFrom(i + 1)) yield voxels[i];
}

/** Ties go in memory order. The band must lie above 0, where a float's bits sort as its value does. */
export function* brightestFirst(scan: Volume, band: Band, excluded: Exclusion): Generator<number> {
  const listed = listBand(scan, band);
  const values = new Float32Array(listed.length);
  const places = new Int32Array(listed.length);
  for (let i = 0; i < listed.length; i++) values[(places[i] = i)] = scan.data[listed[i]];
  const bits = new Int32Array(values.buffer);
  const order = countingSort(
    countingSort(places, (i) => ~bits[i]),
    (i) => ~bits[i] >>> 16,
  );
  for (let i = 0; i < order.length; i++) order[i] = listed[order[i]];
  yield* thoseLeft(order, excluded);
}

/** Draws uniformly from the voxels left. Rejection sampling is faster than listing them, until few remain. */
export function* atRandom(scan: Volume, band: Band, excluded: Exclusion, random: Random): Generator<number> {
  const { data } = scan;
  for (let misses = 0; misses < data.length / 100; misses++) {
    const voxel = drawIndex(random, data.length);
    if (!(data[voxel] > band[0] && data[voxel] <= band[1]) || excluded.holds(voxel)) continue;
    yield voxel;
    misses = 0;
  }
  yield* thoseLeft(shuffle(random, listBand(scan, band, excluded)), excluded);
}

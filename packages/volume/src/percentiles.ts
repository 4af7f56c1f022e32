import { type Values, checkValues } from './volume.js';
import { TomokitError } from './errors.js';
import { chunkLength, forEachChunk } from './values.js';

/** Which values count for a percentile. */
export interface PercentileOptions {
  /** Counts only values greater than this. */
  readonly above?: number;
}

/** The included values, looked up by their rank from 0. */
interface Ranking {
  readonly count: number;
  valuesAt(ranks: number[]): number[];
}

/** A bucket is a float32's first 20 bits, so that whole numbers up to 4096 each have their own. */
const bucketCount = 2 ** 20;
/** Below this, sorting costs less than setting up the buckets. */
const fewValues = 2 ** 16;

const bucketOf = (bits: number): number => (bits ^ ((bits >> 31) | 0x80000000)) >>> 12;

/** Quickselect. It moves values about, and gives the one of the given rank. */
function select(values: Float64Array, rank: number): number {
  for (let low = 0, high = values.length - 1, seed = 1; low < high;) {
    seed = (seed * 48271) % 2147483647;
    const pivot = values[low + (seed % (high - low + 1))];
    let i = low;
    let j = high;
    while (i <= j) {
      while (values[i] < pivot) i++;
      while (values[j] > pivot) j--;
      if (i > j) break;
      const moved = values[i];
      values[i++] = values[j];
      values[j--] = moved;
    }
    if (rank > j) low = i;
    if (rank < i) high = j;
  }
  return values[rank];
}

function rankBySorting(values: Values, above: number): Ranking {
  const sorted = new Float64Array(values);
  let count = 0;
  for (let i = 0; i < sorted.length; i++) if (sorted[i] > above) sorted[count++] = sorted[i];
  sorted.subarray(0, count).sort();
  return { count, valuesAt: (ranks) => ranks.map((rank) => sorted[rank]) };
}

type ShortIntegers = Int8Array | Uint8Array | Int16Array | Uint16Array;

const isShort = (values: Values): values is ShortIntegers =>
  'BYTES_PER_ELEMENT' in values && values.BYTES_PER_ELEMENT <= 2;

function rankByCounting(values: ShortIntegers, above: number): Ranking {
  const least = -(2 ** 15);
  // Four counters per value: neighbours are often equal, and incrementing one counter in a row is slow.
  const counts = new Uint32Array(4 * (2 ** 16 - least));
  let i = 0;
  for (; i + 4 <= values.length; i += 4) {
    counts[(values[i] - least) << 2]++;
    counts[((values[i + 1] - least) << 2) | 1]++;
    counts[((values[i + 2] - least) << 2) | 2]++;
    counts[((values[i + 3] - least) << 2) | 3]++;
  }
  for (; i < values.length; i++) counts[(values[i] - least) << 2]++;
  const first = 4 * Math.max(0, Math.floor(above) + 1 - least);
  let count = 0;
  for (let at = first; at < counts.length; at++) count += counts[at];
  function valueAt(rank: number): number {
    let at = first;
    while (rank >= counts[at]) rank -= counts[at++];
    return (at >> 2) + least;
  }
  return { count, valuesAt: (ranks) => ranks.map(valueAt) };
}

/** One pass counts the buckets. A second copies out only those that hold a wanted rank and unequal values. */
function rankByBuckets(values: Values, above: number): Ranking {
  const counts = new Uint32Array(bucketCount);
  const samples = new Float64Array(bucketCount);
  const isMixed = new Uint8Array(bucketCount);
  const floats = new Float32Array(chunkLength);
  const bits = new Int32Array(floats.buffer);
  forEachChunk(values, (chunk) => {
    floats.set(chunk);
    for (let i = 0; i < chunk.length; i++) {
      if (!(chunk[i] > above)) continue;
      const bucket = bucketOf(bits[i]);
      if (counts[bucket]++ === 0) samples[bucket] = chunk[i];
      else if (samples[bucket] !== chunk[i]) isMixed[bucket] = 1;
    }
  });

  function locate(rank: number): { bucket: number; rank: number } {
    let bucket = 0;
    while (rank >= counts[bucket]) rank -= counts[bucket++];
    return { bucket, rank };
  }

  function collect(buckets: number[]): Map<number, Float64Array> {
    const members = new Map(buckets.map((bucket) => [bucket, new Float64Array(counts[bucket])]));
    if (members.size === 0) return members;
    const missing = new Uint32Array(bucketCount);
    for (const bucket of buckets) missing[bucket] = counts[bucket];
    forEachChunk(values, (chunk) => {
      floats.set(chunk);
      for (let i = 0; i < chunk.length; i++) {
        const bucket = bucketOf(bits[i]);
        if (missing[bucket] > 0 && chunk[i] > above) members.get(bucket)![--missing[bucket]] = chunk[i];
      }
    });
    return members;
  }

  let count = 0;
  for (let bucket = 0; bucket < bucketCount; bucket++) count += counts[bucket];
  return {
    count,
    valuesAt(ranks) {
      const places = ranks.map(locate);
      const members = collect(places.map(({ bucket }) => bucket).filter((bucket) => isMixed[bucket]));
      return places.map(({ bucket, rank }) =>
        isMixed[bucket] ? select(members.get(bucket)!, rank) : samples[bucket],
      );
    },
  };
}

function rankValues(values: Values, above: number): Ranking {
  if (values.length < fewValues) return rankBySorting(values, above);
  return isShort(values) ? rankByCounting(values, above) : rankByBuckets(values, above);
}

/**
 * Exact percentiles (0 to 100), interpolated linearly between ranks as NumPy does by default, in linear time.
 * The values are left as they are. NaN and −Infinity do not count; it is an error if nothing does.
 */
export function percentiles(
  values: Values,
  percents: readonly number[],
  { above = -Infinity }: PercentileOptions = {},
): number[] {
  checkValues(values, 'the values');
  checkValues(percents, 'the percents');
  if (!percents.every((percent) => percent >= 0 && percent <= 100)) {
    throw new TomokitError('bad-argument', `percentiles run from 0 to 100, not ${percents.join(', ')}`);
  }
  const ranking = rankValues(values, above);
  if (ranking.count === 0) {
    const which = above === -Infinity ? 'values' : `values above ${above}`;
    throw new TomokitError('bad-input', `there are no ${which} to take a percentile of`);
  }
  const positions = percents.map((percent) => (percent / 100) * (ranking.count - 1));
  const found = ranking.valuesAt(
    positions.flatMap((position) => [Math.floor(position), Math.ceil(position)]),
  );
  return positions.map((position, i) => {
    const [low, high] = [found[2 * i], found[2 * i + 1]];
    return low === high ? low : low + (high - low) * (position % 1);
  });
}

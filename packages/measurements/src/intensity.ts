import { type VoxelArray, percentiles } from '@tomokit/volume';

/** Of a scan's values, so in HU for a CT. Values that are not finite do not count; if none does, all are NaN. */
export interface IntensityStatistics {
  readonly mean: number;
  /** The sample's standard deviation, with n − 1. 0 for one voxel. */
  readonly sd: number;
  readonly min: number;
  /** Percentiles are interpolated between ranks, as NumPy's are by default. */
  readonly p5: number;
  readonly p25: number;
  readonly median: number;
  readonly p75: number;
  readonly p95: number;
  readonly max: number;
}

/** Stretches of voxels along x: each one's first index, then its length. */
export type Runs = readonly number[];

const percents = [0, 5, 25, 50, 75, 95, 100];
/** The histogram holds every 16-bit integer, signed or not. */
const [least, binCount] = [-(2 ** 15), 2 ** 15 + 2 ** 16];

function statistics(count: number, mean: number, squares: number, ranked: number[]): IntensityStatistics {
  const [min, p5, p25, median, p75, p95, max] = ranked;
  return { mean, sd: Math.sqrt(squares / Math.max(1, count - 1)), min, p5, p25, median, p75, p95, max };
}

/** Undefined if a value has no bin. `bins` is all zeros before and after. */
function byCounting(
  data: VoxelArray,
  runs: Runs,
  count: number,
  bins: Uint32Array,
): IntensityStatistics | undefined {
  let [low, high] = [binCount, 0];
  for (let run = 0; run < runs.length; run += 2)
    for (let i = runs[run], end = i + runs[run + 1]; i < end; i++) {
      const bin = (data[i] | 0) - least;
      if (bin + least !== data[i] || bin < 0 || bin >= binCount) return void bins.fill(0, low, high + 1);
      bins[bin]++;
      if (bin < low) low = bin;
      if (bin > high) high = bin;
    }
  let [sum, squares] = [0, 0];
  for (let bin = low; bin <= high; bin++) sum += bins[bin] * (bin + least);
  const mean = sum / count;
  for (let bin = low; bin <= high; bin++) squares += bins[bin] * (bin + least - mean) ** 2;
  function valueAt(rank: number): number {
    let bin = low;
    while (rank >= bins[bin]) rank -= bins[bin++];
    return bin + least;
  }
  const ranked = percents.map((percent) => {
    const rank = (percent / 100) * (count - 1);
    const below = valueAt(Math.floor(rank));
    return below + (valueAt(Math.ceil(rank)) - below) * (rank % 1);
  });
  bins.fill(0, low, high + 1);
  return statistics(count, mean, squares, ranked);
}

function byCopying(data: VoxelArray, runs: Runs, voxels: number): IntensityStatistics {
  const values = data instanceof Float32Array ? new Float32Array(voxels) : new Float64Array(voxels);
  let [count, sum, squares] = [0, 0, 0];
  for (let run = 0; run < runs.length; run += 2)
    for (let i = runs[run], end = i + runs[run + 1]; i < end; i++)
      if (Number.isFinite(data[i])) sum += values[count++] = data[i];
  if (count === 0) return statistics(0, NaN, NaN, Array<number>(percents.length).fill(NaN));
  const mean = sum / count;
  for (let i = 0; i < count; i++) squares += (values[i] - mean) ** 2;
  return statistics(count, mean, squares, percentiles(values.subarray(0, count), percents));
}

/** Gives a function that describes the values in some runs, which hold `voxels` in all. */
export function intensityReader(data: VoxelArray): (runs: Runs, voxels: number) => IntensityStatistics {
  const bins = new Uint32Array(binCount);
  return (runs, voxels) => byCounting(data, runs, voxels, bins) ?? byCopying(data, runs, voxels);
}

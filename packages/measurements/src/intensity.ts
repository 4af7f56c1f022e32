import { type VoxelArray, percentiles } from '@tomokit/volume';

/**
 * Statistics of a structure's intensities, in the scan's units (HU for a CT). Values that are not finite are
 * left out; if none is left, every statistic is NaN.
 */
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

const percents = [0, 5, 25, 50, 75, 95, 100];
/** A histogram holds every 16-bit integer, signed or not. */
const [least, binCount] = [-(2 ** 15), 2 ** 15 + 2 ** 16];
/** Below this count, sorting the values is quicker and takes less memory than a histogram. */
const fewVoxels = 2 ** 14;

function statistics(count: number, mean: number, squares: number, ranked: number[]): IntensityStatistics {
  const [min, p5, p25, median, p75, p95, max] = ranked;
  return { mean, sd: Math.sqrt(squares / Math.max(1, count - 1)), min, p5, p25, median, p75, p95, max };
}

function ofHistogram(bins: Uint32Array, count: number): IntensityStatistics {
  let [low, high, sum, squares] = [0, binCount - 1, 0, 0];
  while (bins[low] === 0) low++;
  while (bins[high] === 0) high--;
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
  return statistics(count, mean, squares, ranked);
}

function ofValues(values: Float32Array | Float64Array): IntensityStatistics {
  const count = values.length;
  if (count === 0) return statistics(0, NaN, NaN, Array<number>(percents.length).fill(NaN));
  let [sum, squares] = [0, 0];
  for (let i = 0; i < count; i++) sum += values[i];
  const mean = sum / count;
  for (let i = 0; i < count; i++) squares += (values[i] - mean) ** 2;
  return statistics(count, mean, squares, percentiles(values, percents));
}

/** Gathers the values of one label: in a histogram while they fit one, and otherwise in a list. */
export class Intensities {
  readonly #data: VoxelArray;
  readonly #voxels: number;
  #bins: Uint32Array | undefined;
  #values: Float32Array | Float64Array | undefined;
  #count = 0;

  /** `voxels` is how many will be added. */
  constructor(data: VoxelArray, voxels: number) {
    this.#data = data;
    this.#voxels = voxels;
    if (voxels >= fewVoxels) this.#bins = new Uint32Array(binCount);
  }

  add(first: number, end: number): void {
    const data = this.#data;
    const bins = this.#bins;
    let i = first;
    for (; bins && i < end; i++) {
      const bin = (data[i] | 0) - least;
      if (bin + least !== data[i] || bin < 0 || bin >= binCount) break;
      bins[bin]++;
    }
    if (i === end) return;
    const values = this.#values ?? this.#startList();
    for (; i < end; i++) if (Number.isFinite(data[i])) values[this.#count++] = data[i];
  }

  statistics(): IntensityStatistics {
    if (this.#bins) return ofHistogram(this.#bins, this.#voxels);
    return ofValues(this.#values!.subarray(0, this.#count));
  }

  #startList(): Float32Array | Float64Array {
    const isNarrow = this.#data instanceof Float32Array || this.#data.BYTES_PER_ELEMENT <= 2;
    const values = new (isNarrow ? Float32Array : Float64Array)(this.#voxels);
    this.#bins?.forEach(
      (times, bin) => times && values.fill(bin + least, this.#count, (this.#count += times)),
    );
    this.#bins = undefined;
    return (this.#values = values);
  }
}

import { checkChoice, checkNumbers } from '@tomokit/ops3d/internal';
import {
  type LabelMap,
  type Volume,
  type VoxelArray,
  TomokitError,
  assertSameGrid,
  percentiles,
  volumeOn,
} from '@tomokit/volume';
import {
  checkLabelMap,
  checkOptions,
  checkVolume,
  clamp,
  copyOf,
  forEachChunk,
} from '@tomokit/volume/internal';

/** Two numbers, the lower first. */
export type Range = readonly [low: number, high: number];

/** How a scan's intensities are brought to a network's scale. Plain JSON, so a model can store it. */
export interface Normalisation {
  /** `z-score` gives mean 0 and deviation 1. `rescale` maps `from` onto `to`. */
  readonly method: 'z-score' | 'rescale' | 'none';
  /** Values are first clipped to this range. */
  readonly clip?: Range;
  /** Or to these percentiles of the scan, from 0 to 100. */
  readonly percentiles?: Range;
  /** For `z-score`. Default: the scan's own, after clipping. */
  readonly mean?: number;
  /** For `z-score`: the standard deviation, at least 10⁻⁸. Default: the scan's own (÷ n), after clipping. */
  readonly deviation?: number;
  /** For `rescale`: the values that become `to`. Default: the clipping range, or else the scan's. */
  readonly from?: Range;
  /** For `rescale`. Default [0, 1]. */
  readonly to?: Range;
}

/** Which voxels count. */
export interface MaskOptions {
  /** Only those where this is not 0. It has the volume's grid. */
  readonly mask?: LabelMap;
}

/** What `intensityStatistics` gives. */
export interface IntensityStatistics {
  readonly count: number;
  readonly mean: number;
  /** The population standard deviation. */
  readonly deviation: number;
  readonly min: number;
  readonly max: number;
}

export function checkRange(range: Range, name: string): void {
  if (range?.length === 2 && range.every((end) => typeof end === 'number') && range[0] <= range[1]) return;
  throw new TomokitError('bad-argument', `${name} must be [low, high], not ${JSON.stringify(range)}`);
}

function valuesIn(volume: Volume, options: MaskOptions): VoxelArray {
  checkVolume(volume, 'the volume');
  checkOptions(options, "{ method: 'z-score' }");
  const { mask } = options;
  if (!mask) return volume.data;
  checkLabelMap(mask, 'the mask');
  assertSameGrid(volume, mask);
  const values = copyOf(volume.data);
  let count = 0;
  for (let i = 0; i < values.length; i++) if (mask.data[i] !== 0) values[count++] = values[i];
  if (count === 0) throw new TomokitError('bad-input', 'the mask is empty, so there is nothing to measure');
  return values.subarray(0, count);
}

/** Updates the sums about `origin`, and the range. It is a function of its own to work in registers. */
function accumulate(
  chunk: Float64Array,
  totals: Float64Array,
  low: number,
  high: number,
  origin: number,
): void {
  let sum = 0;
  let squares = 0;
  let min = totals[2];
  let max = totals[3];
  for (let i = 0; i < chunk.length; i++) {
    const value = chunk[i] < low ? +low : chunk[i] > high ? +high : chunk[i];
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    if (value < min) min = value;
    if (value > max) max = value;
  }
  totals.set([totals[0] + sum, totals[1] + squares, min, max]);
}

/** Statistics of the clipped values. Sums are relative to the first, so a large mean costs no precision. */
export function measure(values: VoxelArray, [low, high]: Range = [-Infinity, Infinity]): IntensityStatistics {
  const origin = clamp(values[0], low, high);
  const totals = Float64Array.of(0, 0, origin, origin);
  forEachChunk(values, (chunk) => accumulate(chunk, totals, low, high, origin));
  const [count, [sum, squares, min, max]] = [values.length, totals];
  if (!Number.isFinite(squares))
    throw new TomokitError('bad-input', 'the scan holds values that are not finite');
  const deviation = Math.sqrt(Math.max(squares / count - (sum / count) ** 2, 0));
  return { count, mean: origin + sum / count, deviation, min, max };
}

/** The mean, deviation and range of a volume's values. A value that is not finite is an error. */
export function intensityStatistics(volume: Volume, options: MaskOptions = {}): IntensityStatistics {
  return measure(valuesIn(volume, options));
}

function mapChunk(chunk: Float64Array, result: Float32Array, settings: Float64Array): void {
  const { 0: origin, 1: scale, 2: base, 3: low, 4: high } = settings;
  for (let i = 0; i < chunk.length; i++)
    result[i] = base + scale * ((chunk[i] < low ? low : chunk[i] > high ? high : chunk[i]) - origin);
}

/** `base` + `scale` · (value − `origin`), for each value clipped to a range. */
export function mapLinearly(
  data: VoxelArray,
  line: { origin?: number; scale?: number; base?: number; clip?: Range },
): Float32Array {
  const result = new Float32Array(data.length);
  const { origin = 0, scale = 1, base = 0, clip = [-Infinity, Infinity] } = line;
  const settings = Float64Array.of(origin, scale, base, ...clip);
  forEachChunk(data, (chunk, start) => mapChunk(chunk, result.subarray(start), settings));
  return result;
}

function chooseLine(values: VoxelArray, options: Normalisation, clip: Range | undefined) {
  const { method, to = [0, 1] } = options;
  let own: IntensityStatistics | undefined;
  const statistics = () => (own ??= measure(values, clip));
  if (method === 'none') return {};
  if (method === 'rescale') {
    const [low, high] = options.from ?? clip ?? [statistics().min, statistics().max];
    return { origin: low, scale: high > low ? (to[1] - to[0]) / (high - low) : 0, base: to[0] };
  }
  const { mean = statistics().mean, deviation = statistics().deviation } = options;
  checkNumbers({ mean }, { least: -Infinity });
  checkNumbers({ deviation });
  return { origin: mean, scale: 1 / Math.max(deviation, 1e-8) };
}

/** Clips and scales a volume's intensities. With a mask, only its voxels are measured and changed. */
export function normaliseVolume(volume: Volume, options: Normalisation & MaskOptions): Volume<Float32Array> {
  const values = valuesIn(volume, options);
  checkChoice('method', options.method, ['z-score', 'rescale', 'none']);
  if (options.clip && options.percentiles)
    throw new TomokitError('bad-argument', 'give clip or percentiles, not both');
  for (const name of ['clip', 'percentiles', 'from', 'to'] as const)
    if (options[name]) checkRange(options[name], name);
  const clip = options.percentiles
    ? (percentiles(values, options.percentiles) as [number, number])
    : options.clip;
  const data = mapLinearly(volume.data, { ...chooseLine(values, options, clip), clip });
  const mask = options.mask?.data;
  if (mask) for (let i = 0; i < data.length; i++) if (mask[i] === 0) data[i] = volume.data[i];
  return volumeOn(volume, data);
}

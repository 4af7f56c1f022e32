// Chooses tiles and tasks from a rough count of processor cycles.
import {
  type Convolution,
  type Tiling,
  type WinogradSpan,
  cheapest,
  chooseTiling,
  winogradSpans,
} from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, type Target, roundUp } from '@tomokit/wasm-emit';
import { ROW_UNIT, panelFor } from './multiply.js';
import { GROUP_CHANNELS, type Parts, evenParts } from './split.js';

/** What runs a plan. */
interface Machine {
  readonly target: Target;
  readonly threads: number;
}

/** Cycles to transform one vector of channels: per point of a tile, and a fixed cost per tile. */
const TRANSFORM_CYCLES = 6.8;
const TILE_CYCLES = 80;
const VECTOR_MULTIPLY_ADDS_PER_CYCLE = 2;
/** To bring one transformed weight in from memory, once a filter's weights outgrow the cache. */
const FETCH_CYCLES = 0.7;
/** `FETCH_CYCLES` plus a share of the transform, done once in prediction and at each step in training. */
const WEIGHT_CYCLES = 1.4;
const CACHED_WEIGHTS = 2 ** 21;

function vectorsFor(target: Target, outputs: number): number {
  const panel = panelFor(target, outputs);
  return roundUp(outputs, panel.columns) / panel.lanes;
}

/** For one row. */
const productCycles = (target: Target, inputs: number, outputs: number): number =>
  (inputs * vectorsFor(target, outputs)) / VECTOR_MULTIPLY_ADDS_PER_CYCLE;

/** For one point of one tile. */
const tileCycles = (target: Target, inputs: number, outputs: number): number =>
  productCycles(target, inputs, outputs) +
  (Math.ceil(inputs / target.lanes) + vectorsFor(target, outputs)) * TRANSFORM_CYCLES;

/** The factor by which an axis with this span raises the rounding error, relative to a span of 6. */
const ERROR_GROWTH: Partial<Record<WinogradSpan, number>> = { 7: 1.6, 8: 2.45 };

function allSpans({ taps, strides }: Convolution): WinogradSpan[][] {
  const [zs, ys, xs] = taps.map((side, axis) => winogradSpans(side, strides?.[axis]));
  return zs.flatMap((z) => ys.flatMap((y) => xs.map((x) => [z, y, x])));
}

/** The tiling affects rounding, so it depends only on the shapes and the target, not on the threads. */
function planTiling(
  target: Target,
  convolution: Convolution,
  mostErrorGrowth: number,
): { tiling: Tiling; tiles: number; cycles: number } {
  const { inputs, outputs } = convolution;
  const accurate = allSpans(convolution).filter(
    (spans) =>
      spans.reduce<number>(
        (growth, span, axis) => growth * (convolution.strides?.[axis] === 2 ? 1 : (ERROR_GROWTH[span] ?? 1)),
        1,
      ) <= Math.max(mostErrorGrowth, 1),
  );
  const weightCycles = inputs * outputs * WEIGHT_CYCLES;
  const cyclesOf = (points: number, tiles: number): number =>
    points * (roundUp(tiles, ROW_UNIT) * tileCycles(target, inputs, outputs) + weightCycles) +
    tiles * (Math.ceil(inputs / target.lanes) + Math.ceil(outputs / target.lanes)) * TILE_CYCLES;
  const { tiling, tiles } = chooseTiling(convolution, accurate, cyclesOf);
  return { tiling, tiles, cycles: cyclesOf(tiling.points, tiles) };
}

/** The error also grows as √(input channels). This limit keeps it under 10⁻⁴ of the largest output. */
const mostGrowthFor = ({ inputs }: Convolution): number => Math.min(7, 90 / Math.sqrt(inputs));

/** Cycles of the direct method: to copy one vector of a voxel's window, and a fixed cost per voxel. */
const [COPY_CYCLES, VOXEL_CYCLES] = [2, 25];
/** The direct method is slower than counted, as its long rows and weights overflow the L1 cache. */
const DIRECT_OVERHEAD = 1.35;

function beatsDirect(convolution: Convolution, { target }: Machine): boolean {
  const { batch, size, taps, inputs, outputs } = convolution;
  if (allSpans(convolution).length === 0) return false;
  const lines = taps[0] * taps[1];
  const voxelCycles =
    productCycles(target, lines * taps[2] * inputs, outputs) +
    (lines * Math.ceil((taps[2] * inputs) / target.lanes) + outputs / target.lanes) * COPY_CYCLES +
    VOXEL_CYCLES;
  const direct =
    batch * size[0] * size[1] * size[2] * voxelCycles + lines * taps[2] * inputs * outputs * WEIGHT_CYCLES;
  return (
    lines * taps[2] > 1 &&
    planTiling(target, convolution, mostGrowthFor(convolution)).cycles < DIRECT_OVERHEAD * direct
  );
}

const MOST_REMEMBERED = 1024;

/** Memoises a search for a plan, which takes longer than a small convolution. */
function remembering<Plan>(search: (convolution: Convolution, machine: Machine) => Plan): typeof search {
  const plans = new Map<string, Plan>();
  return (convolution, machine) => {
    const key = JSON.stringify([convolution, machine.target.name, machine.threads]);
    if (plans.size > MOST_REMEMBERED) plans.clear();
    if (!plans.has(key)) plans.set(key, search(convolution, machine));
    return plans.get(key)!;
  };
}

/** Channels in parts of each size that is worth trying, largest first. */
const channelSplits = (channels: number, most: number, unit = GROUP_CHANNELS): Parts[] =>
  [1, 2, 4, 8, 16, 32].map((count) => evenParts(channels, Math.min(channels, most) / count, unit));

/** Threads finish unevenly, by about this share of a task. */
const UNEVENNESS = 0.15;
const rounds = (tasks: number, threads: number): number =>
  Math.ceil(tasks / threads) + (threads > 1 ? UNEVENNESS : 0);

/** A task's transformed tiles should stay in a core's own cache; wide layers must instead reuse their weights. */
const CACHED_BYTES = 2 ** 18;
const WIDE_BLOCK_TILES = 48;

/** Each task takes a block of tiles and a range of output channels. The split does not affect the result. */
function searchConvolution(
  convolution: Convolution,
  { target, threads }: Machine,
): { tiling: Tiling; tiles: number; blocks: Parts; columns: Parts } {
  const { inputs, outputs } = convolution;
  const { tiling, tiles } = planTiling(target, convolution, mostGrowthFor(convolution));
  const isWide = tiling.points * inputs * outputs > CACHED_WEIGHTS;
  const panel = panelFor(target, outputs);
  const tileBytes = tiling.points * Math.max(inputs, outputs, panel.columns) * FLOAT_BYTES;
  const mostTiles = isWide ? WIDE_BLOCK_TILES : Math.max(2 * ROW_UNIT, panel.rows, CACHED_BYTES / tileBytes);
  const choices = [1, 1.5, 2, 4, 12].flatMap((count) => {
    const blocks = evenParts(tiles, mostTiles / count, ROW_UNIT);
    return channelSplits(outputs, outputs, panel.partUnit).map((columns) => ({
      tiling,
      tiles,
      blocks,
      columns,
    }));
  });
  return cheapest(choices, ({ blocks, columns }) => {
    const width = Math.min(columns.size, outputs);
    const fetching = inputs * width * FETCH_CYCLES;
    return (
      rounds(blocks.count * columns.count, threads) *
      (blocks.size * tileCycles(target, inputs, width) + fetching)
    );
  });
}

const MOST_TASK_CHANNELS = 64;
const MOST_SHARES = 64;
/** A share's products should take this many times as long as clearing and transforming its sums. */
const SHARE_WORTH = 12;
/** The lower threshold for a second share: with only one, two threads would each transform the same tiles. */
const SECOND_SHARE_WORTH = 2;

/** Tasks split the tiles into shares, and the input and output channels. Only the shares affect rounding. */
function searchFilterGradient(
  convolution: Convolution,
  { target, threads }: Machine,
): { tiling: Tiling; tiles: number; shares: Parts; inputs: Parts; outputs: Parts } {
  const { tiling, tiles } = planTiling(target, convolution, Infinity);
  const { inputs, outputs } = convolution;
  const worth =
    (tiles * tileCycles(target, inputs, outputs)) /
    (2 * TRANSFORM_CYCLES * inputs * Math.ceil(outputs / target.lanes));
  const wanted = Math.max(worth / SHARE_WORTH, Math.min(worth / SECOND_SHARE_WORTH, 2), 1);
  const shareCount = Math.min(2 ** Math.floor(Math.log2(wanted)), MOST_SHARES);
  const shares = evenParts(tiles, Math.ceil(tiles / shareCount), 1);
  const choices = channelSplits(inputs, MOST_TASK_CHANNELS).flatMap((inputs) =>
    channelSplits(outputs, MOST_TASK_CHANNELS).map((outputs) => ({ tiling, tiles, shares, inputs, outputs })),
  );
  return cheapest(
    choices,
    (parts) =>
      rounds(shares.count * parts.inputs.count * parts.outputs.count, threads) *
      tileCycles(target, Math.min(parts.inputs.size, inputs), Math.min(parts.outputs.size, outputs)),
  );
}

export const planConvolution = remembering(searchConvolution);
export const planFilterGradient = remembering(searchFilterGradient);
/** Whether Winograd's method supports the filter's size and strides, and beats the direct method. */
export const winogradPays = remembering(beatsDirect);

// Chooses between the direct method and Winograd's, and the latter's tiles. Costs count multiplications.
import { type Convolution, type Tiling, type WinogradSpan, chooseTiling } from '@tomokit/ops3d/kernels';
import { activeBackend } from '../run/backend.js';
import { planProduct } from './multiply.js';

/** Only cubic tiles, since every span has its own shaders. Longer spans would outgrow workgroup memory. */
const cubes = ([4, 5, 6] as const).map((span: WinogradSpan) => [span, span, span]);

/** The cost of writing a float to GPU memory and reading it back. */
const ROUND_TRIP = 48;
/** The cost of one more dispatch. */
const LAUNCH = 2 ** 28;

export interface WinogradPlan {
  readonly tiling: Tiling;
  /** Runs of tiles that fit in the workspace. */
  readonly chunks: readonly { readonly first: number; readonly tiles: number }[];
}

export interface ConvolutionPlan {
  readonly cost: number;
  /** Absent where the direct method is faster. */
  readonly winograd?: WinogradPlan;
}

function search(convolution: Convolution, isFilterGradient: boolean): ConvolutionPlan {
  const { batch, size, taps, inputs, outputs } = convolution;
  const { tuning, mostBytes } = activeBackend();
  const productCost = (batches: number, voxels: number, width: number): number => {
    const [rows, depth] = isFilterGradient ? [width, voxels] : [voxels, width];
    return (
      planProduct({ batches, rows, depth, columns: outputs, transposed: isFilterGradient }).cost + LAUNCH
    );
  };
  const costOf = (points: number, tiles: number): number =>
    productCost(points, tiles, inputs) +
    ROUND_TRIP * points * (tiles * (inputs + outputs) + inputs * outputs) +
    2 * LAUNCH;
  const direct = productCost(1, batch * size[0] * size[1] * size[2], taps[0] ** 3 * inputs);
  const fitting = cubes.filter(([span]) => 4 * span ** 3 * inputs * outputs <= mostBytes);
  if (fitting.length === 0) return { cost: direct };
  const { tiling, tiles } = chooseTiling(convolution, fitting, costOf);
  const cost = costOf(tiling.points, tiles);
  if (direct < tuning.winogradGain * cost) return { cost: direct };

  const tileBytes = 4 * tiling.points * (Math.max(inputs, outputs) + 3);
  const mostTiles = Math.max(1, Math.floor(Math.min(tuning.workspaceBytes, mostBytes) / tileBytes));
  const chunkTiles = Math.ceil(tiles / Math.ceil(tiles / mostTiles));
  const chunks = [];
  for (let first = 0; first < tiles; first += chunkTiles)
    chunks.push({ first, tiles: Math.min(chunkTiles, tiles - first) });
  return { cost, winograd: { tiling, chunks } };
}

export const planConvolution = (convolution: Convolution, isFilterGradient = false): ConvolutionPlan =>
  activeBackend().planned(JSON.stringify([convolution, isFilterGradient]), () =>
    search(convolution, isFilterGradient),
  );

// Winograd's method in three launches: transform the tiles, multiply at each point, transform back.
import * as tf from '@tensorflow/tfjs-core';
import {
  type ConvolveArgs,
  type Padding,
  type Tiling,
  type WinogradMatrices,
  transposed,
  winogradMatrices,
} from '@tomokit/ops3d/kernels';
import { activeBackend, emptyTensor } from '../run/backend.js';
import { vectorsIn } from '../run/program.js';
import { multiply } from './multiply.js';
import type { WinogradPlan } from './winograd-plan.js';
import { type NamedMatrix, type Tiles, transformTiles } from './winograd-transform.js';

type Chunk = WinogradPlan['chunks'][number];

function matrixOf(
  { spans: [span], sides: [side], taps: [taps] }: Tiling,
  name: keyof WinogradMatrices,
): NamedMatrix {
  const size = ({ input: [span, span], filter: [span, taps], output: [side, span] } as const)[name];
  return { name, size, rows: () => winogradMatrices(span, taps)[name] };
}

const adjointOf = ({ name, size, rows }: NamedMatrix): NamedMatrix => ({
  name: `adjoint ${name}`,
  size: [size[1], size[0]],
  rows: () => transposed(rows()),
});

const tilesOf = ({ counts, sides }: Tiling, { first }: Chunk, padding?: Padding): Tiles => ({
  counts,
  side: sides[0],
  padBefore: padding?.map(([before]) => before) ?? [0, 0, 0],
  first,
});

/** [points, tiles, channels], with the channels of all the volumes joined and filled up to whole vectors. */
function transformVolumes(
  volumes: readonly tf.Tensor[],
  matrix: NamedMatrix,
  tiles: Tiles,
  count: number,
): tf.Tensor {
  const channels = tf.util.sum(volumes.map(({ shape }) => shape[4]!));
  const y = emptyTensor([matrix.size[0] ** 3, count, 4 * vectorsIn(channels)]);
  let firstChannel = 0;
  for (const x of volumes) {
    transformTiles({ matrix, x, y, tiles: count, volume: { is: 'x', tiles }, firstChannel });
    firstChannel += x.shape[4]!;
  }
  return y;
}

/** Every input but the last must have whole vectors of channels. */
export function winogradConvolve(
  { inputs, filter, padding, bias, residual, relu }: ConvolveArgs,
  outShape: readonly number[],
  { tiling, chunks }: WinogradPlan,
): tf.Tensor {
  const { points } = tiling;
  const [depth, columns] = filter.shape.slice(3);
  const shape = [points, depth, columns];
  const right = activeBackend().derived([filter], 'winograd', shape, (y) =>
    transformTiles({ matrix: matrixOf(tiling, 'filter'), x: filter, y, tiles: depth }),
  );
  const y = emptyTensor(outShape);
  for (const chunk of chunks)
    tf.tidy(() => {
      const { tiles } = chunk;
      const left = transformVolumes(
        inputs,
        matrixOf(tiling, 'input'),
        tilesOf(tiling, chunk, padding),
        tiles,
      );
      const x = multiply({ batches: points, rows: tiles, depth, columns, left, right });
      const volume = { is: 'y', tiles: tilesOf(tiling, chunk) } as const;
      transformTiles({ matrix: matrixOf(tiling, 'output'), x, y, tiles, volume, bias, residual, relu });
    });
  return y;
}

export function winogradFilterGradient(
  x: tf.Tensor,
  dy: tf.Tensor,
  padding: Padding,
  { tiling, chunks }: WinogradPlan,
): tf.Tensor {
  const { points, taps } = tiling;
  const [rows, columns] = [x.shape[4]!, dy.shape[4]!];
  const sums = chunks.reduce<tf.Tensor | undefined>((earlier, chunk) => {
    const next = tf.tidy(() => {
      const depth = chunk.tiles;
      const left = transformVolumes([x], matrixOf(tiling, 'input'), tilesOf(tiling, chunk, padding), depth);
      const right = transformVolumes(
        [dy],
        adjointOf(matrixOf(tiling, 'output')),
        tilesOf(tiling, chunk),
        depth,
      );
      const sum = multiply({ batches: points, rows, depth, columns, left, right, transposed: true });
      return earlier ? tf.add(earlier, sum) : sum;
    });
    earlier?.dispose();
    return next;
  }, undefined)!;
  const y = emptyTensor([...taps, rows, columns]);
  transformTiles({ matrix: adjointOf(matrixOf(tiling, 'filter')), x: sums, y, tiles: rows });
  return y;
}

import * as tf from '@tensorflow/tfjs-core';
import { type Layer, type Rewrite, type Value, apply, channelsOf } from '@tomokit/networks';
import { concatLayer, denseLayer, derive, isMadeBy, revise, sampleLayer } from '@tomokit/networks/internal';
import { decodeGrids } from '@tomokit/ops3d';
import { gatherLayer } from './grid.js';

/** Splits a dense layer on joined point and cell features, so that the cell's half runs once per cell. */
export const mapOnceACell: Rewrite = (value, inner) => {
  if (!isMadeBy(value, denseLayer) || value.operands.residual) return undefined;
  const [own, shared] = inner(value.operands.x, concatLayer, true)?.operands.parts ?? [];
  const gathered = inner(shared, gatherLayer);
  if (!gathered) return undefined;
  const { matrix } = value.operands;
  const rowsFor = (x: Value, first: number): Value =>
    derive({ matrix }, [channelsOf(x), channelsOf(value)], ({ matrix }) =>
      tf.slice(matrix, first, channelsOf(x)),
    );
  const perCell = revise(value, { x: gathered.operands.x, matrix: rowsFor(shared, channelsOf(own)) });
  return revise(value, {
    x: own,
    matrix: rowsFor(own, 0),
    bias: undefined,
    residual: revise(gathered, { x: perCell }),
  });
};

/** Fuses a decoder that samples a grid before each block into one operation, for a single backend pass. */
export const fuseDecoder: Rewrite = (value, inner) => {
  if (!isMadeBy(value, denseLayer) || value.operands.residual) return undefined;
  const [grids, layers] = [[] as Value[], [value]];
  let indices: Value | undefined;
  for (let x: Value | undefined = value.operands.x; x;) {
    const second: typeof value | undefined = inner(x, denseLayer);
    const first: typeof value | undefined = inner(second?.operands.x, denseLayer);
    const read: Value | undefined = inner(first?.operands.x, sampleLayer, true);
    if (!second || !first || !isMadeBy(read, sampleLayer) || second.operands.residual !== read)
      return undefined;
    grids.unshift(read.operands.grid);
    layers.unshift(first, second);
    ({ indices, residual: x } = read.operands);
  }
  const [matrices, biases] = [
    layers.map(({ operands }) => operands.matrix),
    layers.map(({ operands }) => operands.bias!),
  ];
  return apply(decoderLayer, { grids, indices: indices!, matrices, biases }, undefined);
};

const decoderLayer: Layer<Record<'grids' | 'matrices' | 'biases', Value[]> & { indices: Value }, undefined> =
  {
    shape: ({ indices, biases }) => [indices.shape[0], channelsOf(biases.at(-1)!)],
    run({ grids, indices, matrices, biases }) {
      const layer = (i: number) => ({ weight: matrices[i], bias: biases[i] });
      const layers = {
        blocks: grids.map((_, i) => [layer(2 * i), layer(2 * i + 1)] as const),
        output: layer(2 * grids.length),
      };
      return decodeGrids({ grids: grids.map((grid) => tf.squeeze(grid, [0])), positions: indices, layers });
    },
  };

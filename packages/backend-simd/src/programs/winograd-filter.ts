import type * as tf from '@tensorflow/tfjs-core';
import type { Tiling } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, LANES, call, loop } from '@tomokit/wasm-emit';
import { roundUp } from '../run/heap.js';
import { defineProgram } from '../run/program.js';
import type { Block } from '../run/store.js';
import { PANEL_BYTES, PANEL_COLUMNS, type WeightLayout, loadWeights, spreadStride } from './multiply.js';
import { matricesOf, writePoints } from './winograd-tiles.js';
import { GROUP_VECTORS, TRANSFORM_SCRATCH_BYTES, transformTile } from './winograd-transform.js';
import { GROUP_CHANNELS } from './split.js';

/** A cubic filter as it lies in a tensor, in floats. A negative tap stride mirrors it. */
export interface FilterLayout extends WeightLayout {
  readonly start: number;
  readonly tapStride: number;
}

const ROWS_AT_ONCE = GROUP_CHANNELS / PANEL_COLUMNS;

/** A transformed filter lies by point, panel, row and column. */
export function transformedStrides({ depth, columns }: WeightLayout): {
  panelStride: number;
  pointStride: number;
} {
  const panelStride = roundUp(depth, ROWS_AT_ONCE) * PANEL_BYTES;
  return { panelStride, pointStride: spreadStride(Math.ceil(columns / PANEL_COLUMNS) * panelStride) };
}

type Plan = { layout: FilterLayout } & Pick<Tiling, 'spans' | 'taps'>;

const program = defineProgram<Plan, { filter: tf.Tensor; transformed: Block }>(
  (plan, { task, args, scratch }) => {
    const { layout, taps } = plan;
    const { panelStride, pointStride } = transformedStrides(layout);
    const values = {
      filter: args.filter.add(layout.start * FLOAT_BYTES),
      panel: args.transformed.step(task, panelStride),
      column: task.mul(PANEL_COLUMNS),
      scratch: scratch(TRANSFORM_SCRATCH_BYTES),
    };
    loop(
      layout.depth,
      (row) =>
        call({ ...values, row }, (given) =>
          transformTile({
            matrices: matricesOf(plan, 'filter'),
            vectors: GROUP_VECTORS,
            scratch: given.scratch,
            readLine: (z, y) => (x, vector) => {
              const tap = given.filter.step(y.step(z, taps).mul(taps).add(x), layout.tapStride * FLOAT_BYTES);
              const row = given.row.add(Math.floor((vector * LANES) / PANEL_COLUMNS)).min(layout.depth - 1);
              const column = given.column.add((vector * LANES) % PANEL_COLUMNS);
              return loadWeights(layout, tap.step(row, layout.depthStride * FLOAT_BYTES), column);
            },
            writeLine: writePoints(plan, given.panel.step(given.row, PANEL_BYTES), pointStride),
          }),
        ),
      ROWS_AT_ONCE,
    );
  },
);

export function transformFilter(
  filter: tf.Tensor,
  layout: FilterLayout,
  { spans, taps, points }: Tiling,
): Block {
  const transformed = { length: (points * transformedStrides(layout).pointStride) / FLOAT_BYTES };
  program({ layout, spans, taps }, Math.ceil(layout.columns / PANEL_COLUMNS), { filter, transformed });
  return transformed;
}

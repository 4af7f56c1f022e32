import type * as tf from '@tensorflow/tfjs-core';
import type { Tiling } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, type Int, call, loop, roundUp, vectorsOf, withLanes } from '@tomokit/wasm-emit';
import { activeTarget } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { Block } from '../run/store.js';
import { type Panel, type WeightLayout, loadWeights, panelFor, spreadStride } from './multiply.js';
import { matricesOf, writePoints } from './winograd-tiles.js';
import { TRANSFORM_SCRATCH_BYTES, transformTile } from './winograd-transform.js';
import { GROUP_CHANNELS, part } from './split.js';

/** A filter as it lies in a tensor, in floats. A negative tap stride mirrors it. */
export interface FilterLayout extends WeightLayout {
  readonly start: number;
  readonly tapStride: number;
}

/** The layout of a transformed filter: [point, panel, row, column]. */
export function transformedLayout({ depth, columns }: WeightLayout): {
  panel: Panel;
  panels: number;
  panelStride: number;
  pointStride: number;
} {
  const panel = panelFor(activeTarget(), columns);
  const panels = Math.ceil(columns / panel.columns);
  const panelStride = roundUp(depth * panel.columns, GROUP_CHANNELS) * FLOAT_BYTES;
  return { panel, panels, panelStride, pointStride: spreadStride(panels * panelStride) };
}

type Plan = { layout: FilterLayout } & Pick<Tiling, 'spans' | 'taps' | 'strides'>;

/** The floats of one panel that a task transforms. */
const TASK_FLOATS = 32 * GROUP_CHANNELS;

const program = defineProgram<Plan, { filter: tf.Tensor; transformed: Block }>(
  (plan, { task, args, scratch }) => {
    const { layout, taps } = plan;
    const { panel, panels, panelStride, pointStride } = transformedLayout(layout);
    const [stretch, panelIndex] = task.unravel(panels);
    const floats = part(stretch, TASK_FLOATS, panelStride / FLOAT_BYTES);
    const values = {
      filter: args.filter.add(layout.start * FLOAT_BYTES),
      panel: args.transformed.step(panelIndex, panelStride),
      column: panelIndex.mul(panel.columns),
      scratch: scratch(TRANSFORM_SCRATCH_BYTES),
    };
    const group = (done: Int): void =>
      call({ ...values, first: floats.first.add(done) }, (given) => {
        const places = vectorsOf(GROUP_CHANNELS).map(({ offset }) => {
          const [row, column] = given.first.add(offset / FLOAT_BYTES).unravel(panel.columns);
          return {
            row: given.filter.step(row.min(layout.depth - 1), layout.depthStride * FLOAT_BYTES),
            column: given.column.add(column),
          };
        });
        transformTile({
          matrices: matricesOf(plan, 'filter'),
          vectors: places.length,
          scratch: given.scratch,
          readLine: (z) => (y) => (x, vector) => {
            const { row, column } = places[vector];
            return loadWeights(
              layout,
              row.step(y.step(z, taps[1]).mul(taps[2]).add(x), layout.tapStride * FLOAT_BYTES),
              column,
            );
          },
          writeLine: writePoints(plan, given.panel.step(given.first, FLOAT_BYTES), pointStride),
        });
      });
    withLanes(panel.lanes, () => loop(floats.length, group, GROUP_CHANNELS));
  },
);

export function transformFilter(
  filter: tf.Tensor,
  layout: FilterLayout,
  { spans, taps, strides, points }: Tiling,
): Block {
  const { panels, panelStride, pointStride } = transformedLayout(layout);
  const transformed = new Block((points * pointStride) / FLOAT_BYTES);
  program({ layout, spans, taps, strides }, panels * Math.ceil(panelStride / FLOAT_BYTES / TASK_FLOATS), {
    filter,
    transformed,
  });
  return transformed;
}

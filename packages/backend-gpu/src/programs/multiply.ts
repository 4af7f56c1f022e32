import * as tf from '@tensorflow/tfjs-core';
import { cheapest } from '@tomokit/ops3d/kernels';
import { activeBackend, emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import type { Block } from '../tuning.js';
import { WANTED_GROUPS } from './elementwise.js';
import type { Finish } from './finish.js';
import { type MultiplyPlan, SLAB_DEPTH, multiplyShader } from './multiply-shader.js';

/** Which voxels of a batch of volumes make up each row of a matrix. Each list is for z, y and x. */
export type Window = Readonly<
  Record<'counts' | 'taps' | 'strides' | 'dilations' | 'padBefore', readonly number[]>
>;

export interface Product extends Finish {
  readonly batches?: number;
  readonly rows: number;
  readonly depth: number;
  readonly columns: number;
  /** [batches, rows, depth]. The last axis of either operand may be padded with zeros. */
  readonly left: tf.Tensor;
  /** [batches, depth, columns] */
  readonly right: tf.Tensor;
  /** `left` is [batches, depth, rows]. Such a product is a sum over many voxels, and takes no `Finish`. */
  readonly transposed?: boolean;
  /** If given, `left` is a batch of volumes, read as a matrix through this window. */
  readonly window?: Window;
  readonly reluInput?: boolean;
}

const program = defineProgram<MultiplyPlan>('multiply', multiplyShader);

type ProductSize = Pick<Product, 'batches' | 'rows' | 'depth' | 'columns' | 'transposed'>;
type Cut = { block: Block } & Record<
  'blocksDown' | 'blocksAcross' | 'shareDepth' | 'shares' | 'cost',
  number
>;

/** With shorter slices of the depth, adding the partial results would cost more than computing them. */
const LEAST_SHARE_DEPTH = 256;
/** With fewer threads than this, part of a large card is idle. */
const FILLING_THREADS = 2 ** 15;

/** A product's fastest split, and its cost in multiplications. Only a transposed one is split in depth. */
export function planProduct(size: ProductSize): Cut {
  const { batches = 1, rows, columns, transposed } = size;
  const depth = Math.max(size.depth, 1);
  const cuts = activeBackend().tuning.blocks.map((block) => {
    const blocksDown = Math.ceil(rows / (block.rows * block.down));
    const blocksAcross = Math.ceil(columns / (block.columns * block.across));
    const blocks = batches * blocksDown * blocksAcross;
    const wantedDepth = transposed ? Math.max((depth * blocks) / WANTED_GROUPS, LEAST_SHARE_DEPTH) : depth;
    const shareDepth = SLAB_DEPTH * Math.ceil(Math.min(wantedDepth, depth) / SLAB_DEPTH);
    const shares = Math.ceil(depth / shareDepth);
    const threads = Math.max(shares * blocks * block.down * block.across, FILLING_THREADS);
    const cost = (threads * block.rows * block.columns * shareDepth) / block.speed;
    return { block, blocksDown, blocksAcross, shareDepth, shares, cost };
  });
  return cheapest(cuts, ({ cost }) => cost);
}

/** Gives [batches, rows, columns]. */
export function multiply(product: Product): tf.Tensor {
  const { batches = 1, rows, depth, columns, left, right, transposed, window, reluInput, relu } = product;
  const { block, blocksDown, blocksAcross, shareDepth, shares } = activeBackend().planned(
    `${batches} ${rows} ${depth} ${columns} ${transposed}`,
    () => planProduct(product),
  );
  const y = emptyTensor([...(shares > 1 ? [shares] : []), batches, rows, columns]);

  const width = left.shape.at(-1)!;
  const [leftRows, windowColumns] = transposed ? [depth, rows] : [rows, depth];
  const windowPlan = window && { inVectors: width % 4 === 0 };
  const [leftColumns, rightColumns] = [window ? windowColumns : width, right.shape.at(-1)!];
  const ints = {
    batches,
    rows,
    depth,
    columns,
    blocksDown,
    blocksAcross,
    shareDepth,
    leftRows,
    leftColumns,
    rightColumns,
  };
  if (window) Object.assign(ints, window, { channels: width, size: left.shape.slice(1, 4) });
  program(
    { block, transposed, window: windowPlan, reluInput, relu },
    {
      groups: shares * batches * blocksDown * blocksAcross,
      reads: { left, right, bias: product.bias, residual: product.residual, mask: product.mask },
      writes: { y },
      ints,
    },
  );
  return shares > 1 ? tf.sum(y, 0) : y;
}

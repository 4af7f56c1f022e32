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
  Record<'counts' | 'taps' | 'strides' | 'dilations' | 'padBefore', readonly number[]> & {
    /** The volume's voxels are taken to lie this far apart, with zeros between. */
    spread: readonly number[];
  }
>;

export interface Product extends Finish {
  readonly batches?: number;
  readonly rows: number;
  readonly depth: number;
  readonly columns: number;
  /** [batches, rows, depth]. The last axis of either side may be longer, if what is spare holds zeros. */
  readonly left: tf.TensorInfo;
  /** [batches, depth, columns] */
  readonly right: tf.TensorInfo;
  /** `left` is [batches, depth, rows]. Such a product is a sum over many voxels, and takes no `Finish`. */
  readonly transposed?: boolean;
  /** `left` is a batch of volumes, read through this. */
  readonly window?: Window;
  readonly reluInput?: boolean;
}

const program = defineProgram<MultiplyPlan>('multiply', multiplyShader);

const blockCounts = ({ rows, columns }: Pick<Product, 'rows' | 'columns'>, block: Block): number[] => [
  Math.ceil(rows / (block.rows * block.down)),
  Math.ceil(columns / (block.columns * block.across)),
];

/** The block for a result of this size, and its cost in multiplications for each unit of depth. */
export function chooseBlock(size: Pick<Product, 'rows' | 'columns'>): { block: Block; cost: number } {
  const choices = activeBackend().tuning.blocks.map(({ speed, ...block }) => {
    const [down, across] = blockCounts(size, block);
    return { block, cost: (down * block.rows * block.down * across * block.columns * block.across) / speed };
  });
  return cheapest(choices, ({ cost }) => cost);
}

/** A share of less depth would cost more to add up than to compute. */
const LEAST_SHARE_DEPTH = 256;

/** Gives [batches, rows, columns]. */
export function multiply(product: Product): tf.Tensor {
  const { batches = 1, rows, depth, columns, left, right, transposed, window, reluInput, relu } = product;
  const { block } = chooseBlock(product);
  const [blocksDown, blocksAcross] = blockCounts(product, block);
  const blocks = batches * blocksDown * blocksAcross;
  const wantedDepth = transposed ? Math.max((depth * blocks) / WANTED_GROUPS, LEAST_SHARE_DEPTH) : depth;
  const shareDepth = SLAB_DEPTH * Math.ceil(wantedDepth / SLAB_DEPTH);
  const shares = Math.ceil(depth / shareDepth);
  const y = emptyTensor([...(shares > 1 ? [shares] : []), batches, rows, columns]);

  const width = left.shape.at(-1)!;
  const [leftRows, windowColumns] = transposed ? [depth, rows] : [rows, depth];
  const windowPlan = window && { inVectors: width % 4 === 0, isSpread: window.spread.some((n) => n > 1) };
  program(
    { ...block, transposed, window: windowPlan, reluInput, relu },
    {
      groups: shares * blocks,
      reads: { left, right, bias: product.bias, residual: product.residual, mask: product.mask },
      writes: { y },
      ints: {
        ...{ batches, rows, depth, columns, blocksDown, blocksAcross, shareDepth, leftRows },
        leftColumns: window ? windowColumns : width,
        rightColumns: right.shape.at(-1)!,
        ...(window && { ...window, channels: width, size: left.shape.slice(1, 4) }),
      },
    },
  );
  return shares > 1 ? tf.sum(y, 0) : y;
}

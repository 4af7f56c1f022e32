import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';

/** The sides of a block of voxels, as z, y, x. Its places are counted with x fastest. */
export type Block = readonly number[];

export const voxelsIn = ([z, y, x]: Block): number => z * y * x;

/** The shape of a grid with one voxel for each whole block of `shape`. */
export const coarseShape = (shape: readonly number[], block: Block): number[] =>
  shape.map((length, axis) => Math.floor(length / (block[axis - 1] ?? 1)));

/** The shape of a grid with a block for each voxel of `shape`. */
export const fineShape = (shape: readonly number[], block: Block): number[] =>
  shape.map((length, axis) => length * (block[axis - 1] ?? 1));

/** Space-to-depth: each block's voxels become the channels of one voxel. The sides must be whole blocks. */
export function foldBlocks(fine: tf.Tensor, block: Block): tf.Tensor {
  const [batch, depth, height, width, channels] = coarseShape(fine.shape, block);
  const blocks = tf.reshape(fine, [-1, block[0], height, block[1], width, block[2] * channels]);
  return tf.reshape(tf.transpose(blocks, [0, 2, 4, 1, 3, 5]), [batch, depth, height, width, -1]);
}

/** The inverse of `foldBlocks`. */
export function unfoldBlocks(coarse: tf.Tensor, block: Block): tf.Tensor {
  const [batch, depth, height, width] = coarse.shape.slice();
  const blocks = tf.reshape(coarse, [batch * depth, height, width, block[0], block[1], -1]);
  return tf.reshape(tf.transpose(blocks, [0, 3, 1, 4, 2, 5]), fineShape(coarse.shape, block).with(4, -1));
}

/** Interleaves the `phases`: each supplies the voxel at one position of every block. */
export const interleave = defineKernel(
  'Ops3dInterleave',
  ({ phases, block }: { phases: readonly tf.Tensor[]; block: Block }) =>
    unfoldBlocks(tf.concat([...phases], 4), block),
);

export const deinterleave = defineKernel(
  'Ops3dDeinterleave',
  ({ x, block }: { x: tf.Tensor; block: Block }) => {
    const rows = tf.reshape(foldBlocks(x, block), [-1, voxelsIn(block) * x.shape[4]!]);
    return tf.split(rows, voxelsIn(block), 1).map((phase) => tf.reshape(phase, coarseShape(x.shape, block)));
  },
);

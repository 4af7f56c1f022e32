import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import { type Block, deinterleave, interleave, voxelsIn } from './kernels/interleave.js';
import { resized } from './kernels/pad.js';
import { pool, unpool } from './kernels/unpool.js';
import { type PerAxis, eachAxis } from './settings.js';
import { checkShape, checkVolumes } from './shapes.js';
import { withGradient } from './tape.js';

/** Limited because each voxel of a block becomes a separate operand of one formula. */
const MOST_BLOCK_VOXELS = 64;

function blockOf(name: string, sides: PerAxis): Block {
  const block = eachAxis(name, sides);
  if (voxelsIn(block) <= MOST_BLOCK_VOXELS) return block;
  throw new TomokitError('too-large', `${name} of ${block.join('×')} is past ${MOST_BLOCK_VOXELS} voxels`);
}

const repeated = (x: tf.Tensor, block: Block): tf.Tensor =>
  interleave({ phases: Array<tf.Tensor>(voxelsIn(block)).fill(x), block });

/** Max pooling of [batch, z, y, x, channels], with the window as stride. Leftover planes are dropped. */
export function maxPool3d(x: tf.Tensor, window: PerAxis = 2): tf.Tensor5D {
  const block = blockOf("maxPool3d's window", window);
  checkVolumes("maxPool3d's input", x, block);
  return withGradient('maxPool3d', [x], () => ({
    value: pool({ x, block, reduction: 'max' }) as tf.Tensor5D,
    saved: [x],
    backward: (dy, [x]) => [() => unpool({ dy, x, block })],
  }));
}

/** Average pooling of [batch, z, y, x, channels], with the window as stride. Leftover planes are dropped. */
export function avgPool3d(x: tf.Tensor, window: PerAxis = 2): tf.Tensor5D {
  const block = blockOf("avgPool3d's window", window);
  checkVolumes("avgPool3d's input", x, block);
  return withGradient('avgPool3d', [x], () => ({
    value: pool({ x, block, reduction: 'mean' }) as tf.Tensor5D,
    backward: (dy) => [() => resized(repeated(tf.div(dy, voxelsIn(block)), block), x.shape)],
  }));
}

/** Nearest-neighbour upsampling of [batch, z, y, x, channels] by a whole factor. Default 2. */
export function upsample3d(x: tf.Tensor, factor: PerAxis = 2): tf.Tensor5D {
  const block = blockOf("upsample3d's factor", factor);
  checkVolumes("upsample3d's input", x);
  return withGradient('upsample3d', [x], () => ({
    value: repeated(x, block) as tf.Tensor5D,
    backward: (dy) => [() => tf.mul(pool({ x: dy, block, reduction: 'mean' }), voxelsIn(block))],
  }));
}

/** Interleaves eight volumes, doubling each side: each fills one position of every 2×2×2 block, x fastest. */
export function interleave3d(phases: readonly tf.Tensor[]): tf.Tensor5D {
  checkList(phases, "interleave3d's input");
  if (phases.length !== 8)
    throw new TomokitError('bad-argument', `interleave3d takes 8 tensors, not ${phases.length}`);
  checkVolumes("interleave3d's input", phases[0]);
  for (const phase of phases) checkShape("interleave3d's input", phase, phases[0].shape);
  const block = [2, 2, 2];
  return withGradient('interleave3d', phases, () => ({
    value: interleave({ phases, block }) as tf.Tensor5D,
    backward: (dy) => deinterleave({ x: dy, block }).map((share) => () => share),
  }));
}

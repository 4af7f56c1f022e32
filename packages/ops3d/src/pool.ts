import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import { deinterleave, interleave } from './kernels/interleave.js';
import { poolByTwo, unpool } from './kernels/unpool.js';
import { checkShape, checkVolumes } from './shapes.js';
import { withGradient } from './tape.js';

/** The maximum of each 2×2×2 block of [batch, z, y, x, channels]. An odd side loses its last plane. */
export function maxPool3d(x: tf.Tensor): tf.Tensor5D {
  checkVolumes("maxPool3d's input", x, 2);
  return withGradient('maxPool3d', [x], () => ({
    value: poolByTwo({ x }) as tf.Tensor5D,
    saved: [x],
    backward: (dy, [x]) => [() => unpool({ dy, x })],
  }));
}

/** Doubles each side of [batch, z, y, x, channels] by repeating voxels. */
export function upsample3d(x: tf.Tensor): tf.Tensor5D {
  checkVolumes("upsample3d's input", x);
  return withGradient('upsample3d', [x], () => ({
    value: interleave({ phases: Array<tf.Tensor>(8).fill(x) }) as tf.Tensor5D,
    backward: (dy) => [() => tf.addN(deinterleave({ x: dy }))],
  }));
}

/** Doubles each side: each of eight volumes fills one place in every 2×2×2 block, x fastest. */
export function interleave3d(phases: readonly tf.Tensor[]): tf.Tensor5D {
  checkList(phases, "interleave3d's input");
  if (phases.length !== 8)
    throw new TomokitError('bad-argument', `interleave3d takes 8 tensors, not ${phases.length}`);
  checkVolumes("interleave3d's input", phases[0]);
  for (const phase of phases) checkShape("interleave3d's input", phase, phases[0].shape);
  return withGradient('interleave3d', phases, () => ({
    value: interleave({ phases }) as tf.Tensor5D,
    backward: (dy) => deinterleave({ x: dy }).map((share) => () => share),
  }));
}

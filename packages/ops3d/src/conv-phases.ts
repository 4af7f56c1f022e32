import type * as tf from '@tensorflow/tfjs-core';
import { checkList } from '@tomokit/volume/internal';
import { conv3d } from './conv3d.js';
import { defineKernel } from './kernels/kernel.js';
import { tallied } from './count-multiply-adds.js';
import type { Padding } from './kernels/pad.js';
import { interleave3d } from './pool.js';
import { checkVolumes } from './shapes.js';
import { fusedUnlessRecording } from './tape.js';

/** The arguments of `conv3dPhases`. */
export interface PhasesArgs {
  readonly x: tf.Tensor;
  /** A convolution for each place in a 2×2×2 block, x fastest. All give the same shape. */
  readonly phases: readonly { readonly filter: tf.Tensor; readonly padding: Padding }[];
}

/** The kernel of `conv3dPhases`. */
export const convolvePhases = defineKernel('Ops3dConvolvePhases', ({ x, phases }: PhasesArgs) =>
  interleave3d(phases.map(({ filter, padding }) => conv3d(x, filter, { padding }))),
);

/** Runs eight convolutions of one input and interleaves them, doubling each side. A backend may fuse them. */
export function conv3dPhases(args: PhasesArgs): tf.Tensor {
  checkList(args?.phases, 'phases');
  checkVolumes("conv3dPhases's input", args.x);
  return tallied(
    () => fusedUnlessRecording(convolvePhases, args),
    ({ size, shape }) => (size / shape[4]) * args.phases[0].filter.size,
  );
}

import type * as tf from '@tensorflow/tfjs-core';
import { conv3d } from './conv3d.js';
import type { Padding } from './kernels/convolve.js';
import { defineKernel } from './kernels/kernel.js';
import { interleave3d } from './pool.js';
import { fusedUnlessRecording } from './tape.js';

export interface PhasesArgs {
  readonly x: tf.Tensor;
  /** A convolution for each place in a 2×2×2 block, x fastest. All give the same shape. */
  readonly phases: readonly { readonly filter: tf.Tensor; readonly padding: Padding }[];
}

export const convolvePhases = defineKernel('Ops3dConvolvePhases', ({ x, phases }: PhasesArgs) =>
  interleave3d(phases.map(({ filter, padding }) => conv3d(x, filter, { padding }))),
);

/** Eight convolutions of one input, interleaved. A backend may run them as one. */
export const conv3dPhases = fusedUnlessRecording(convolvePhases);

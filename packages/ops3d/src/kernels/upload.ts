import * as tf from '@tensorflow/tfjs-core';
import type { Volume } from '@tomokit/volume';
import { defineKernel } from './kernel.js';

/** The arguments of `upload`. */
export interface UploadArgs {
  readonly values: Volume['data'];
  readonly shape: number[];
}

/** A float32 tensor of any typed array. A backend with memory of its own can convert straight into that. */
export const upload = defineKernel('Ops3dUpload', ({ values, shape }: UploadArgs) =>
  tf.tensor(values instanceof Float32Array ? values : new Float32Array(values), shape),
);

import * as tf from '@tensorflow/tfjs-core';
import {
  type StridedEngine,
  overrideStock,
  registerStridedArithmetic,
  registerStridedRearranging,
} from '@tomokit/ops3d/kernels';
import { mapViews, reduceRuns } from '../programs/elementwise.js';
import { type Expression, onExpressions } from '../programs/expression.js';
import { emptyTensor } from '../run/backend.js';

export const BACKEND_NAME = 'webgpu';

export const engine: StridedEngine<Expression> = {
  backendName: BACKEND_NAME,
  math: onExpressions,
  emptyTensor,
  mapViews,
  reduceRuns,
};

/** Seven inputs and the output use up the eight storage buffers that WebGPU guarantees a shader. */
const MOST_TERMS = 7;

export function registerStrided(): void {
  registerStridedArithmetic(engine);
  registerStridedRearranging(engine);
  overrideStock(engine, tf.AddN, (inputs) => {
    const terms = Object.values(inputs);
    if (terms.length <= MOST_TERMS) return undefined;
    return tf.addN([tf.addN(terms.slice(0, MOST_TERMS)), ...terms.slice(MOST_TERMS)]);
  });
}

import * as tf from '@tensorflow/tfjs-core';
import { accelerate, evaluateStencil, registerStridedArithmetic } from '@tomokit/ops3d/kernels';
import { softplus } from '@tomokit/wasm-emit';
import { runStencil } from '../programs/stencil.js';
import { BACKEND_NAME, engine } from './stock.js';

export function registerArithmetic(): void {
  accelerate(evaluateStencil, BACKEND_NAME, runStencil);
  registerStridedArithmetic(engine, {
    [tf.Maximum]: [(a, b) => a.max(b)],
    [tf.Minimum]: [(a, b) => a.min(b)],
    [tf.Floor]: [(x) => x.floor()],
    [tf.Softplus]: [softplus],
    [tf.LeakyRelu]: [(x, alpha) => x.below(0).choose(x.mul(alpha), x), 'alpha'],
    [tf.Step]: [(x, alpha) => x.equals(x).choose(x.above(0).choose(1, alpha), x), 'alpha'],
  });
}

import type * as tf from '@tensorflow/tfjs-core';
import { relu } from './expression.js';

/** What a shader applies to a result before storing it, in this order. */
export interface Finish {
  readonly bias?: tf.Tensor;
  readonly residual?: tf.Tensor;
  readonly relu?: boolean;
  /** The result is 0 wherever this is not above zero. */
  readonly mask?: tf.Tensor;
}

/** `finish(at, column, count, value)` writes to the buffer `y`. */
export const finishFunction = (isBound: (name: string) => boolean, rectifies = false): string => `
  fn finish(at: i32, column: i32, count: i32, sum: vec4f) {
    var value = sum;
    ${isBound('bias') ? 'value += read_bias(column, count);' : ''}
    ${isBound('residual') ? 'value += read_residual(at, count);' : ''}
    ${rectifies ? `value = ${relu('value')};` : ''}
    ${isBound('mask') ? 'value = select(vec4f(), value, read_mask(at, count) > vec4f());' : ''}
    write_y(at, count, value);
  }`;

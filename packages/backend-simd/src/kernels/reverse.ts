import * as tf from '@tensorflow/tfjs-core';
import { copyOfView, overrideStock, viewFrom } from '@tomokit/ops3d/kernels';
import { engine } from './stock.js';

/** A copy that walks some axes backwards from their ends. */
export function registerReverse(): void {
  overrideStock<tf.ReverseAttrs>(engine, tf.Reverse, ({ x }, { dims }) => {
    const axes = tf.util.parseAxisParam(dims, x.shape);
    const view = viewFrom(
      x,
      x.shape.map((length, axis) => (axes.includes(axis) ? length - 1 : 0)),
    );
    const strides = view.strides.map((stride, axis) => (axes.includes(axis) ? -stride : stride));
    return copyOfView(engine, { ...view, strides }, x.shape);
  });
}

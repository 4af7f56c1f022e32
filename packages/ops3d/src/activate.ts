import * as tf from '@tensorflow/tfjs-core';
import { type Activation, activated, activates, throughActivation } from './kernels/activation.js';
import { checkNumbers } from './settings.js';
import { checkFusedOptions, checkShape, checkTensor } from './shapes.js';
import { withGradient } from './tape.js';

/** The options of `activate`: the activation, and a residual to add first. */
export interface ActivateOptions extends Activation {
  /** Added before the activation. It has the result's shape. */
  readonly residual?: tf.Tensor;
}

export function checkActivation({ leakyRelu = 0 }: Activation): void {
  checkNumbers({ leakyRelu }, { most: 1 });
}

/** Adds a residual and applies an activation, in one pass. */
export function activate<T extends tf.Tensor>(x: T, options: ActivateOptions): T {
  checkTensor("activate's input", x);
  checkFusedOptions(options);
  checkActivation(options);
  const { residual } = options;
  if (residual) checkShape('the residual', residual, x.shape);
  return withGradient('activate', [x, residual], () => {
    const value = tf.clone(activated([x, residual], options)) as T;
    return {
      value,
      saved: activates(options) ? [value] : [],
      backward(dy, [y]) {
        const dx = throughActivation(dy, y, options);
        return [() => dx, () => dx];
      },
    };
  });
}

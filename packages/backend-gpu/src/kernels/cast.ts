import * as tf from '@tensorflow/tfjs-core';
import { emptyTensor } from '../run/backend.js';
import { ITEM_THREADS, defineProgram, groupsFor } from '../run/program.js';
import { BACKEND_NAME } from './strided.js';

const toFloats = defineProgram<null>('cast', () => ({
  threads: ITEM_THREADS,
  body: 'if (item < args.items) { y[item] = f32(x[item]); }',
}));

/** Makes casts to float32 convert the data. tfjs only relabels integers, and converts them in each shader. */
export function registerCast(): void {
  const original = tf.getKernel(tf.Cast, BACKEND_NAME);
  tf.unregisterKernel(tf.Cast, BACKEND_NAME);
  tf.registerKernel({
    ...original,
    kernelFunc(call) {
      const x = call.inputs.x as tf.Tensor;
      if (call.attrs?.dtype !== 'float32' || !['int32', 'bool'].includes(x.dtype))
        return original.kernelFunc(call);
      return tf.tidy(() => {
        const y = emptyTensor(x.shape);
        toFloats(null, {
          groups: groupsFor(y.size),
          reads: { x: { tensor: x, type: 'i32' } },
          writes: { y: { tensor: y, type: 'f32' } },
          ints: { items: y.size },
        });
        return y;
      });
    },
  });
}

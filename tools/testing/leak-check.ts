// Fails a test after which a tensor is left that the test could not have disposed. What a call hands to a
// test (a tensor, or a network and the like) is disposed for it when it ends; whatever remains has leaked.
import * as tf from '@tensorflow/tfjs-core';
import { beforeEach, expect } from 'vitest';

let handed: Set<{ dispose: () => void }> | undefined;

function note(value, depth: number) {
  if (!(value instanceof Object)) return;
  if ('dispose' in value) handed?.add(value);
  else if (depth > 0 && (Array.isArray(value) ? value[0] instanceof Object : value.constructor === Object))
    for (const part of Object.values(value)) note(part, depth - 1);
}

Object.assign(globalThis, {
  handedToTest(value: unknown) {
    if (handed) note(value, 2);
    return value;
  },
});

beforeEach(({ onTestFinished }) => {
  const { state, constructor } = tf.engine();
  const [before, firstId] = [state.numTensors, constructor['nextTensorId']];
  handed = new Set();
  onTestFinished(() => {
    const things = [...handed!].filter(
      (thing) => !(thing instanceof tf.KernelBackend) && thing !== tf.engine(),
    );
    handed = undefined;
    // Newest first, and no more than needed: a test may also be handed a network that its suite shares.
    const isTensor = (thing) => thing instanceof tf.Tensor;
    for (const tensor of things.filter(isTensor))
      if (tensor.id >= firstId && !tensor.isDisposed) tensor.dispose();
    for (const owner of things.toReversed()) {
      try {
        if (!isTensor(owner) && state.numTensors > before) owner.dispose();
      } catch {
        // It was disposed already, as a layer is with its model.
      }
    }
    expect(state.numTensors - before, 'tensors leaked').toBeLessThanOrEqual(0);
  });
});

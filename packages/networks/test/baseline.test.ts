import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { decodeSafetensors } from '@tomokit/model-file';
import { valueAndGradients } from '@tomokit/ops3d';
import { relativeError } from '@tomokit/testing';
import { testBackends, useTestBackend } from '@tomokit/testing/backends';
import { registerGradients } from '@tomokit/training';
import { describe, expect, it } from 'vitest';
import { Baseline } from '../src/index.js';

const { tensors } = decodeSafetensors(
  readFileSync(new URL('fixtures/baselines.safetensors', import.meta.url)),
);

function load(kind) {
  const weights = Object.entries(tensors)
    .filter(([name]) => name.startsWith(`${kind}/weight/`))
    .map(([name, weight]) => [name.split('/')[2], weight]);
  return new Baseline({ kind, width: 2, levels: 2, classes: 3 }, Object.fromEntries(weights));
}

describe.each(testBackends)('on %s', (backend) => {
  it.each(['unet-2d', 'unet-3d', 'impulse'])(
    "%s has PyTorch's logits and gradients, and leaks nothing",
    async (kind) => {
      await useBackend(backend, { threads: 1 });
      await registerGradients();
      const before = tf.memory().numTensors;
      const network = load(kind);
      let logits;
      const { value, gradients } = valueAndGradients(() => {
        const x = tf.tensor(tensors.input.data, tensors.input.shape);
        const output =
          kind === 'impulse'
            ? network.decode(network.encode(tf.slice(x, 0, 1)), tensors.indices.data)
            : network.encode(x)[0];
        logits = output.data();
        return tf.sum(tf.square(output));
      }, Object.values(network.variables));
      expect(relativeError(await logits, tensors[`${kind}/logits`].data)).toBeLessThan(1e-4);
      for (const [i, name] of Object.keys(network.variables).entries()) {
        expect(
          relativeError(await gradients[i].data(), tensors[`${kind}/gradient/${name}`].data),
          name,
        ).toBeLessThan(2e-3);
      }
      tf.dispose([value, gradients]);
      network.dispose();
      expect(tf.memory().numTensors).toBe(before);
    },
  );
});

it('gives a slice the same logits alone as in a stack too large to take at once', async () => {
  await useTestBackend();
  const network = load('unet-2d');
  const stack = tf.randomNormal([1, 9, 128, 128, 1], 0, 1, 'float32', 1);
  const [together] = network.encode(stack);
  for (const z of [3, 8]) {
    const slice = (x) => tf.slice(x, [0, z], [1, 1]);
    expect(
      relativeError(await slice(together).data(), await network.encode(slice(stack))[0].data()),
    ).toBeLessThan(1e-5);
  }
});

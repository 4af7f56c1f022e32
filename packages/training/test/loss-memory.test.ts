import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { valueAndGradients } from '@tomokit/ops3d';
import { expect, it } from 'vitest';
import { diceCrossEntropy, regionDiceCrossEntropy } from '../src/index.js';
import { lossBytes } from '../src/internal.js';

it('gives the memory of the losses to within a third, and never too little', async () => {
  await useBackend('cpu');
  const [logits, labels] = [tf.zeros([2000, 3]), new Int32Array(2000).map((_, i) => i % 4)];
  for (const loss of [
    () => diceCrossEntropy(logits, labels, { ignore: 3 }),
    () => diceCrossEntropy(logits, labels, { ignore: 3, unlabelled: [1] }),
    () => regionDiceCrossEntropy(logits, labels, { regions: [[1], [1, 2], [3]] }),
  ]) {
    const before = tf.memory().numBytes;
    const { peakBytes } = await tf.profile(() => tf.dispose(valueAndGradients(loss, [logits])));
    expect(peakBytes - before).toBeLessThanOrEqual(lossBytes(logits.size));
    expect(peakBytes - before).toBeGreaterThan((2 / 3) * lossBytes(logits.size));
  }
});

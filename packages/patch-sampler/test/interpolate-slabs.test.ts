import '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { interpolateSlabs } from '../src/index.js';

it('reads a ramp at any positions, however it is cut into slabs', async () => {
  const depths = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 4 });
  const positions = fc.array(
    fc.integer({ min: -4, max: 50 }).map((n) => n / 4),
    { minLength: 1, maxLength: 9 },
  );
  const property = fc.asyncProperty(depths, positions, async (depths, places) => {
    const [nz, zs] = [depths.reduce((a, b) => a + b), places.toSorted((a, b) => a - b)];
    async function* slabs(firstSlice = 0) {
      for (const depth of depths) {
        const ramp = new Float32Array(2 * depth).map((_, i) => 2 * firstSlice + i);
        const values = tf.tensor4d(ramp, [depth, 1, 2, 1]);
        yield { firstSlice, values };
        values.dispose();
        firstSlice += depth;
      }
    }
    const read = [];
    for await (const { firstSlice, values } of interpolateSlabs(slabs(), [2, 1, nz], [[0.5], [0], zs], {
      finish: tf.neg,
    })) {
      expect(firstSlice).toBe(read.length);
      read.push(...values.dataSync());
    }
    expect(read).toEqual(zs.map((z) => -2 * Math.min(Math.max(z, 0), nz - 1) - 0.5));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

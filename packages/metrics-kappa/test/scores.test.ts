import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  ConfusionAccumulator,
  binaryCounts,
  cohenKappa,
  countConfusion,
  countTensorConfusion,
  dice,
} from '../src/index.js';

const labelMap = (data, size, shift = [0, 0, 0]) =>
  createLabelMap(Uint8Array.from(data), { size, affine: scalingAffine([1, 1, 1], shift), space: 'RAS' });
const pairs = fc.array(fc.tuple(fc.nat(3), fc.nat(3)), { minLength: 1, maxLength: 60 });
const sides = (items) => [items.map(([a]) => a), items.map(([, b]) => b)];

describe('scores', () => {
  it('match a table worked out on paper', () => {
    // Agreement 0.7, against 0.5 by chance.
    const confusion = { classes: 2, counts: Float64Array.of(15, 10, 5, 20) };
    expect(cohenKappa(confusion)).toBeCloseTo(0.4, 12);
    expect(dice(confusion)).toBe(40 / 55);
    expect(binaryCounts(confusion)).toEqual({
      truePositives: 20,
      falsePositives: 10,
      falseNegatives: 5,
      trueNegatives: 15,
    });
  });

  it('follow the definition of kappa for any labelling', () => {
    fc.assert(
      fc.property(pairs, (items) => {
        const [a, b] = sides(items);
        const agreement = items.filter(([x, y]) => x === y).length / a.length;
        const chance = a.flatMap((x) => b.filter((y) => x === y)).length / a.length ** 2;
        fc.pre(chance < 1);
        expect(cohenKappa(countConfusion(a, b))).toBeCloseTo((agreement - chance) / (1 - chance), 10);
      }),
      { seed: 1 },
    );
  });

  it('tell a miss from two empty masks', () => {
    const missed = countConfusion([0, 1], [0, 0]);
    const empty = countConfusion([0, 0], [0, 0]);
    expect([dice(missed), cohenKappa(missed)]).toEqual([0, 0]);
    expect([dice(empty), cohenKappa(empty), dice(missed, 7)]).toEqual([NaN, NaN, NaN]);
  });

  it('keep their precision when the lesion is a speck in a large cohort', () => {
    expect(cohenKappa({ classes: 2, counts: Float64Array.of(1e15, 1, 1, 3) })).toBeCloseTo(0.75, 12);
  });
});

describe('countConfusion', () => {
  it('puts the reference in rows', () => {
    expect([...countConfusion([0, 0, 2], [1, 1, 0]).counts]).toEqual([0, 2, 0, 0, 0, 0, 1, 0, 0]);
  });

  it('counts past the whole numbers of float32', () => {
    const zeros = new Uint8Array(2 ** 24 + 3);
    expect(countConfusion(zeros, zeros, { classes: 2 }).counts[0]).toBe(2 ** 24 + 3);
  });

  it('thresholds both sides', () => {
    expect([...countConfusion([0, 255, 255], [0.49, 0.5, 0.1], { threshold: 0.5 }).counts]).toEqual([
      1, 0, 1, 1,
    ]);
  });

  it.each([
    [[0, 1], [0, 0.7], {}, /pass a threshold/],
    [[0, 1], [0, -1], {}, /whole numbers/],
    [[0, 1], [0, 2], { classes: 2 }, /from 0 to 1/],
    [[0, 1], [0, NaN], { threshold: 0.5 }, /NaN/],
    [[0, 1], [0], {}, /2 values/],
    [[0, 1], [0, 1e6], {}, /4096 classes/],
    [[0, 1], [0, 1], { threshold: 0.5, classes: 3 }, /two classes/],
  ])('refuses %j against %j with %j', (a, b, options, message) => {
    expect(() => countConfusion(a, b, options)).toThrow(message);
  });

  it('refuses label maps on different grids', () => {
    expect(() => countConfusion(labelMap([0, 1], [2, 1, 1]), labelMap([0, 1], [2, 1, 1], [3, 0, 0]))).toThrow(
      expect.objectContaining({ code: 'grid-mismatch' }),
    );
  });
});

it('reads tensors, and checks their shape against a label map', async () => {
  await useBackend('cpu');
  const reference = labelMap([0, 1, 1, 0, 0, 1], [3, 2, 1]);
  const probabilities = tf.tensor([0.1, 0.9, 0.2, 0, 0, 1], [1, 1, 2, 3, 1]);
  const transposed = tf.reshape(probabilities, [3, 2]);
  const accumulator = new ConfusionAccumulator({ threshold: 0.5 });
  await accumulator.addTensors(reference, probabilities);
  expect(dice(accumulator)).toBe(0.8);
  await expect(countTensorConfusion(reference, transposed)).rejects.toThrow(/shape \[2, 3\]/);
  expect(() => countConfusion(probabilities, probabilities)).toThrow(/countTensorConfusion/);
  tf.dispose([probabilities, transposed]);
});

it('accumulates batches as if they were one, and nothing of a refused one', () => {
  fc.assert(
    fc.property(fc.array(pairs, { minLength: 1, maxLength: 4 }), (batches) => {
      const accumulator = new ConfusionAccumulator({ classes: 4 });
      accumulator.add([1], [2]);
      accumulator.reset();
      for (const batch of batches) accumulator.add(...sides(batch));
      expect(() => accumulator.add([1, 9], [1, 1])).toThrow(/from 0 to 3/);
      expect(accumulator.counts).toEqual(countConfusion(...sides(batches.flat()), { classes: 4 }).counts);
    }),
    { seed: 1, numRuns: 30 },
  );
});

it('dice takes the only label, and wants one named where there are several', () => {
  expect(dice(countConfusion([0, 3, 3], [0, 3, 0]))).toBe(2 / 3);
  expect(() => dice(countConfusion([1, 2], [1, 1]))).toThrow('as in dice(confusion, 1)');
});

import { createRandom, drawIndex } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { ratioInterval } from '../src/bootstrap.js';
import { comparePaired, holm, spreadOf, wilcoxon } from '../src/index.js';
import scipy from './fixtures/scipy.json' with { type: 'json' };

const near = (values, digits) => values.map((value) => expect.closeTo(value, digits));

describe('wilcoxon', () => {
  it("gives SciPy's result with and without ties and zeros, on both sides of its changes of method", () => {
    for (const { differences, statistic, pValue } of scipy.wilcoxon) {
      const result = wilcoxon(differences);
      expect([result.statistic, result.pValue / pValue], `${differences}`).toEqual([
        statistic,
        expect.closeTo(1, 9),
      ]);
    }
  });

  it('does not depend on which side comes first', () => {
    const random = createRandom(3);
    for (let n = 1; n < 70; n++) {
      const differences = Array.from({ length: n }, () => drawIndex(random, 9) - 3);
      expect(wilcoxon(differences.map((value) => -value).reverse())).toEqual(wilcoxon(differences));
    }
  });

  it('finds no difference between equals, and has no answer for nothing', () => {
    expect([3, 80, 0].map((n) => wilcoxon(Array(n).fill(0)).pValue)).toEqual([1, 1, NaN]);
    expect(() => wilcoxon([1, NaN])).toThrow('finite');
  });
});

it("adjusts by Holm's steps, which never fall", () => {
  // 0.005 · 4, 0.01 · 3, 0.03 · 2, and 0.04 · 1 raised to the step before.
  expect(holm([0.01, 0.04, NaN, 0.03, 0.005])).toEqual([
    ...near([0.03, 0.06], 12),
    NaN,
    ...near([0.06, 0.02], 12),
  ]);
  expect(holm([0.6, 0.6])).toEqual([1, 1]);
});

describe('by patient', () => {
  const { patient, a, b, found, lesions } = scipy.scans;
  const patients = patient.map((number, i) => `${i % 2 ? 'p' : 'P'}${number}`);
  const pairs = patients.map((patient, i) => ({ patient, a: a[i], b: b[i] }));
  const shares = found.map((hits, i) => [hits, lesions[i]]);

  it("gives SciPy's intervals from SciPy's draws", () => {
    const replay = (at = 0) => ({
      resamples: 200,
      random: () => (parseInt(scipy.draws[at++], 36) + 0.5) / 30,
    });
    expect(comparePaired(pairs, replay()).interval).toEqual(near(scipy.sameDraws[0], 10));
    expect(ratioInterval(shares, patients, replay())).toEqual(near(scipy.sameDraws[1], 10));
  });

  it('comes within a twentieth of their width with its own draws', () => {
    [comparePaired(pairs).interval, ratioInterval(shares, patients)].forEach((interval, k) => {
      const [low, high] = scipy.manyDraws[k];
      expect(Math.max(Math.abs(interval[0] - low), Math.abs(interval[1] - high))).toBeLessThan(
        (high - low) / 20,
      );
    });
  });

  it("tests the patients' means, not the scans", () => {
    expect(comparePaired([...pairs, { a: NaN, b: 1 }])).toMatchObject({
      patients: 30,
      test: { pValue: expect.closeTo(scipy.pValue, 12) },
    });
  });

  it("gives NumPy's spread", () => {
    const { mean, deviation, quartiles } = scipy.spreadOfA;
    const spread = spreadOf([...a, NaN]);
    expect([spread.mean, spread.deviation, spread.quartiles[0], spread.median, spread.quartiles[1]]).toEqual(
      near([mean, deviation, ...quartiles], 12),
    );
  });
});

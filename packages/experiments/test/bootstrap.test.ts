import { expect, it } from 'vitest';
import { meanInterval, ratioInterval } from '../src/bootstrap.js';

// 80 hits of 100. Resampled, their number is binomial, whose 2.5% and 97.5% points are 72 and 88.
const hits = Array.from({ length: 100 }, (_, i) => Number(i < 80));

it('gives the binomial interval for independent patients', () => {
  expect(meanInterval([...hits, NaN], [])).toEqual([expect.closeTo(0.72, 1.6), expect.closeTo(0.88, 1.6)]);
});

it('learns nothing from further scans of the same patients', () => {
  const thrice = [...hits, ...hits, ...hits];
  expect(
    meanInterval(
      thrice,
      thrice.map((_, i) => `p${i % 100}`),
    ),
  ).toEqual(meanInterval(hits, []));
});

it('gives none for one patient', () => {
  expect(
    ratioInterval(
      [
        [1, 2],
        [0, 1],
      ],
      ['p', 'p'],
    ),
  ).toEqual([NaN, NaN]);
});

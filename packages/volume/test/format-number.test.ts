import { expect, it } from 'vitest';
import { createRandom } from '../src/index.js';
import { formatQuantity, formatScore } from '../src/internal.js';

it('rounds a quantity for people', () => {
  const quantities = [0, 0.155, 0.000123456, 3.274, 2, 15.5, 1502.3, -0.04];
  expect(quantities.map((ml) => formatQuantity(ml)).join(' ')).toBe('0 0.155 0.000123 3.27 2 16 1502 -0.04');
  expect([0, 0.155, 0.5, 3.274].map((mm) => formatQuantity(mm, 1)).join(' ')).toBe('0.0 0.155 0.5 3.3');
});

it('is never off by more than a twentieth, at any size', () => {
  const random = createRandom(1);
  for (let n = 0; n < 1000; n++) {
    const value = 10 ** (12 * random() - 7);
    expect(Math.abs(Number(formatQuantity(value, n % 3)) / value - 1)).toBeLessThanOrEqual(0.05);
  }
});

it('tells a score from 1', () => {
  expect([0.7312, 0.996, 0.999624, 1].map((score) => formatScore(score)).join(' ')).toBe(
    '0.73 0.9960 0.99962 1.00',
  );
});

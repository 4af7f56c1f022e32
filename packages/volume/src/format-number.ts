/**
 * Formats a quantity with `decimals` decimals or, if that would show fewer than two significant digits, with
 * three significant digits. So 1502.3 is "1502", and 0.155 is never "0".
 */
export function formatQuantity(value: number, decimals = 0): string {
  const isSmall = value !== 0 && Math.abs(value) < 10 ** (1 - decimals);
  const [short, fixed] = [Number(value.toPrecision(3)), value.toFixed(decimals)];
  return isSmall && short !== Number(fixed) ? String(short) : fixed;
}

/** A detection's score, with as many decimals as it takes to tell it from 1: "0.73", "0.99962". */
export function formatScore(score: number, decimals = 2): string {
  const needed = score < 1 ? 1 + Math.ceil(-Math.log10(1 - score)) : 0;
  return score.toFixed(score > 0.99 ? Math.max(decimals, needed) : decimals);
}

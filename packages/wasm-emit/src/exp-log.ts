import { Vec } from './vec.js';

const MANTISSA_BITS = 23;
const EXPONENT_BIAS = 127;
/** ln 2 in two parts. The first is short, so that a whole multiple of it is exact. */
const LN2_HIGH = 355 / 512;
const LN2_LOW = Math.LN2 - LN2_HIGH;

function polynomial(x: Vec, coefficients: readonly number[]): Vec {
  return coefficients.slice(0, -1).reduceRight((sum, c) => sum.mulAdd(x, c), Vec.of(coefficients.at(-1)!));
}

const powerOfTwo = (n: Vec): Vec => n.add(EXPONENT_BIAS).toInt().intShiftLeft(MANTISSA_BITS);

/** eˣ in each lane. */
export function exp(input: Vec): Vec {
  const x = input.atLeast(-105).atMost(90);
  const n = x.mul(Math.LOG2E).round();
  const rest = x.sub(n.mul(LN2_HIGH)).sub(n.mul(LN2_LOW));
  const series = polynomial(rest, [1, 1, 1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720, 1 / 5040]);
  // In two steps, as 2ⁿ alone may be out of range.
  const half = n.mul(0.5).floor();
  return series.mul(powerOfTwo(half)).mul(powerOfTwo(n.sub(half)));
}

/** ln((1 + s) / (1 − s)), for |s| up to 1/3. */
function logOfRatio(s: Vec): Vec {
  return polynomial(s.mul(s), [2, 2 / 3, 2 / 5, 2 / 7, 2 / 9, 2 / 11, 2 / 13]).mul(s);
}

/** The natural logarithm in each lane. */
export function log(x: Vec): Vec {
  const subnormal = x.below(2 ** (1 - EXPONENT_BIAS));
  const normal = subnormal.choose(x.mul(2 ** MANTISSA_BITS), x);
  const exponent = normal.intSub(Vec.of(Math.SQRT1_2)).intShiftRight(MANTISSA_BITS);
  const mantissa = normal.intSub(exponent.intShiftLeft(MANTISSA_BITS));
  const n = exponent.intToFloat().sub(Vec.of(MANTISSA_BITS).and(subnormal));
  const value = logOfRatio(mantissa.sub(1).div(mantissa.add(1)))
    .add(n.mul(LN2_LOW))
    .add(n.mul(LN2_HIGH));
  // The square root is NaN below zero and infinite at infinity, as the logarithm is.
  const special = x.equals(0).choose(-Infinity, x.sqrt());
  return x.above(0).and(x.below(Infinity)).choose(value, special);
}

/** ln(1 + eˣ) in each lane, without overflow. */
export function softplus(x: Vec): Vec {
  const tail = exp(x.abs().neg());
  return x.atLeast(0).add(logOfRatio(tail.div(tail.add(2))));
}

import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { checkOptions, checkValues } from '@tomokit/volume/internal';
import { mix } from './kernels/mix.js';
import { type SparseMatrix, evenRows, transposeSparse } from './kernels/sparse.js';
import { checkChoice } from './settings.js';
import { checkTensor } from './shapes.js';
import { withGradient } from './tape.js';

/** Applies `matrix` along one axis of `x`, with no gradient. */
export function mixAxis<T extends tf.Tensor>(
  x: T,
  matrix: SparseMatrix,
  axis: number,
  reduction: 'sum' | 'max' = 'sum',
): T {
  const view = [tf.util.sizeFromShape(x.shape.slice(0, axis)), x.shape[axis], -1];
  const mixed = mix({ x: tf.reshape(x, view), matrix, reduction });
  return tf.reshape(mixed, x.shape.with(axis, matrix.starts.length - 1)) as T;
}

/** `mixAxis` with a gradient, which applies the transposed matrix. */
export function applyAlongAxis<T extends tf.Tensor>(
  name: string,
  x: T,
  matrix: SparseMatrix,
  axis: number,
): T {
  return withGradient(name, [x], () => ({
    value: mixAxis(x, matrix, axis),
    backward: (dy) => [() => mixAxis(dy, transposeSparse(matrix), axis)],
  }));
}

function lengthAlong(x: tf.Tensor, axis: number): number {
  checkTensor('the input', x);
  if (!(x.shape[axis] > 0))
    throw new TomokitError('bad-argument', `[${x.shape.join(', ')}] has nothing along axis ${axis}`);
  return x.shape[axis];
}

const clamp = (index: number, length: number): number => Math.min(Math.max(index, 0), length - 1);

/** Where an index falls on an axis that is mirrored at both ends: `b a | a b c | c b`. */
export function mirrorIndex(index: number, length: number): number {
  const phase = (index < 0 ? -1 - index : index) % (2 * length);
  return phase < length ? phase : 2 * length - 1 - phase;
}

/** A sampled Gaussian that sums to 1. By default it is cut at four deviations, as in SciPy. */
export function gaussianTaps(sigma: number, radius = Math.max(1, Math.round(4 * sigma))): number[] {
  const bell = Array.from({ length: 2 * radius + 1 }, (_, tap) =>
    Math.exp(-0.5 * ((tap - radius) / sigma) ** 2),
  );
  const total = bell.reduce((sum, weight) => sum + weight);
  return bell.map((weight) => weight / total);
}

/** The options of `filterAxis`. */
export interface FilterAxisOptions {
  /** An axis of the tensor, from 0. */
  readonly axis: number;
  /** What lies beyond `a b c`: `repeat` is `a a | a b c`, `mirror` is `b a | a b c`. */
  readonly border: 'repeat' | 'mirror' | 'zero';
}

/** Correlates one axis with an odd number of taps: the last tap weighs the highest index. */
export function filterAxis<T extends tf.Tensor>(
  x: T,
  taps: ArrayLike<number>,
  options: FilterAxisOptions,
): T {
  checkValues(taps as number[], 'the taps');
  checkOptions(options, '{ axis, border }');
  const { axis, border } = options;
  checkChoice('border', border, ['repeat', 'mirror', 'zero']);
  if (taps.length % 2 === 0)
    throw new TomokitError('bad-argument', `a filter needs an odd number of taps, not ${taps.length}`);
  const length = lengthAlong(x, axis);
  const columns = new Int32Array(length * taps.length);
  const weights = new Float32Array(columns.length);
  for (let entry = 0; entry < columns.length; entry++) {
    const tap = entry % taps.length;
    const wanted = Math.floor(entry / taps.length) + tap - (taps.length - 1) / 2;
    columns[entry] = (border === 'mirror' ? mirrorIndex : clamp)(wanted, length);
    weights[entry] = border === 'zero' && columns[entry] !== wanted ? 0 : taps[tap];
  }
  return applyAlongAxis('filterAxis', x, evenRows(columns, weights, taps.length, length), axis);
}

/** Lagrange interpolation weights of the nearest samples, at a fraction `t` past the sample below. */
const polynomialWeights = {
  linear: (t: number) => [1 - t, t],
  cubic: (t: number) => [
    (-t * (t - 1) * (t - 2)) / 6,
    ((t + 1) * (t - 1) * (t - 2)) / 2,
    (-(t + 1) * t * (t - 2)) / 2,
    ((t + 1) * t * (t - 1)) / 6,
  ],
};

/** The options of `interpolateAxis`. */
export interface InterpolateAxisOptions extends Pick<FilterAxisOptions, 'axis'> {
  /** `cubic` is the polynomial through the four nearest samples, with the ends repeated. Default `linear`. */
  readonly method?: 'linear' | 'cubic';
}

/** Interpolates `x` along one axis at continuous indices. Indices beyond the ends are clamped. */
export function interpolateAxis<T extends tf.Tensor>(
  x: T,
  positions: ArrayLike<number>,
  options: InterpolateAxisOptions,
): T {
  checkValues(positions as number[], 'the positions');
  checkOptions(options, '{ axis }');
  const { axis, method = 'linear' } = options;
  checkChoice('method', method, ['linear', 'cubic']);
  const length = lengthAlong(x, axis);
  const taps = polynomialWeights[method](0).length;
  const columns = new Int32Array(taps * positions.length);
  const weights = new Float32Array(columns.length);
  for (let row = 0; row < positions.length; row++) {
    const position = clamp(positions[row], length);
    if (Number.isNaN(position)) throw new TomokitError('bad-argument', `position ${row} is not a number`);
    const below = Math.floor(position);
    polynomialWeights[method](position - below).forEach((weight, tap) => {
      // A sample of no weight is not read, as it may be NaN.
      columns[taps * row + tap] = weight === 0 ? below : clamp(below + tap + 1 - taps / 2, length);
      weights[taps * row + tap] = weight;
    });
  }
  return applyAlongAxis('interpolateAxis', x, evenRows(columns, weights, taps, length), axis);
}

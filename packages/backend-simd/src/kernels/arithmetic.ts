import * as tf from '@tensorflow/tfjs-core';
import {
  accelerate,
  evaluateStencil,
  overrideStock,
  registerStridedArithmetic,
  wholeView,
} from '@tomokit/ops3d/kernels';
import { type Vec, exp, softplus } from '@tomokit/wasm-emit';
import { argMaxOfRows } from '../programs/arg-max.js';
import { runStencil } from '../programs/stencil.js';
import { activeBackend } from '../run/backend.js';
import { BACKEND_NAME, engine } from './stock.js';

/** eˣ − 1. Near 0, where the subtraction would cancel most digits, it uses the Taylor series. */
function expMinusOne(x: Vec): Vec {
  const series = [7, 6, 5, 4, 3, 2].reduce(
    (rest, n) =>
      rest
        .add(1)
        .mul(x)
        .mul(1 / n),
    x.mul(1 / 8),
  );
  return x.abs().below(0.5).choose(series.add(1).mul(x), exp(x).sub(1));
}

function tanh(x: Vec): Vec {
  const growth = expMinusOne(x.atMost(20).mul(2));
  return growth.div(growth.add(2));
}

const leak = (x: Vec, slope: Vec): Vec => x.below(0).choose(x.mul(slope), x);

const conversions = { int32: (x: Vec) => [x.toInt()], float32: (x: Vec) => [x.intToFloat()] };

function convert(x: tf.Tensor, dtype: tf.DataType): tf.Tensor | undefined {
  if (dtype === x.dtype || (dtype !== 'int32' && dtype !== 'float32')) return undefined;
  const y = activeBackend().emptyTensor(x.shape, dtype);
  engine.mapViews(conversions[dtype], x.shape, [wholeView(x)], [wholeView(y)]);
  return y;
}

export function registerArithmetic(): void {
  accelerate(evaluateStencil, BACKEND_NAME, runStencil);
  registerStridedArithmetic(engine, {
    [tf.Maximum]: [(a, b) => a.max(b)],
    [tf.Minimum]: [(a, b) => a.min(b)],
    [tf.Floor]: [(x) => x.floor()],
    [tf.Softplus]: [softplus],
    [tf.LeakyRelu]: [leak, 'alpha'],
    [tf.Prelu]: [leak],
    [tf.Tanh]: [tanh],
    [tf.Elu]: [(x) => x.below(0).choose(expMinusOne(x), x)],
    [tf.EluGrad]: [(dy, y) => y.below(0).choose(dy.mul(y.add(1)), dy)],
    [tf.Step]: [(x, alpha) => x.equals(x).choose(x.above(0).choose(1, alpha), x), 'alpha'],
  });
  overrideStock<tf.CastAttrs>(engine, tf.Cast, ({ x }, { dtype }) => convert(x, dtype), ['float32', 'int32']);
  overrideStock<tf.ArgMaxAttrs>(engine, tf.ArgMax, ({ x }, { axis }) => {
    const length = x.shape[x.rank - 1];
    // The kernel holds indices as float32, which is exact only up to 2²⁴.
    return [-1, x.rank - 1].includes(axis) && x.size >= 16 * length && length < 2 ** 24
      ? argMaxOfRows(x)
      : undefined;
  });
  overrideStock<tf.FusedBatchNormAttrs>(engine, tf.FusedBatchNorm, (inputs, { varianceEpsilon }) => {
    const { x, mean, variance, scale, offset } = inputs;
    const gain = tf.div(scale ?? 1, tf.sqrt(tf.add(variance, varianceEpsilon ?? 0.001)));
    return tf.add(tf.mul(tf.sub(x, mean), gain), offset ?? 0);
  });
}

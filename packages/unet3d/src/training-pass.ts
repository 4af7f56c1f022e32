import * as tf from '@tensorflow/tfjs-core';
import { batchNorm, conv3d, linear, maxPool3d, untaped, upConv3d } from '@tomokit/ops3d';
import { type Formula, evaluateFormula } from '@tomokit/ops3d/kernels';
import { applyJoin, mergeJoin } from './merged-join.js';
import { regionOf, sidesOf } from './region.js';
import { normEpsilon } from './weights.js';

/** Training merges the filters anew at each step, which costs as much as 216 voxels for each channel. */
function mergingPays({ size, shape }: tf.Tensor): boolean {
  const width = shape[4]!;
  return size / width > 216 * width;
}

/** Batch norm would take the convolution's bias away again, so only the running mean sees it. */
const follow: Formula = ({ add, mul }, oldMean, oldVariance, mean, variance, bias, unbias, kept, taken) => [
  add(mul(oldMean, kept), mul(add(mean, bias), taken)),
  add(mul(oldVariance, kept), mul(mul(variance, unbias), taken)),
];

/** The logits from batch statistics. Moves the running statistics towards those. */
export function trainingPass(
  x: tf.Tensor,
  variables: Record<string, tf.Variable>,
  { levels, momentum }: { levels: number; momentum: number },
): tf.Tensor {
  function normalise(name: string, convolved: tf.Tensor): tf.Tensor {
    const part = (key: string) => variables[`${name}.${key}`];
    const { output, mean, variance } = batchNorm(convolved, {
      scale: part('scale'),
      offset: part('offset'),
      epsilon: normEpsilon,
      relu: true,
    });
    const samples = output.size / mean.size;
    untaped(() => {
      const running = [part('mean'), part('variance')];
      const scalars = [samples / Math.max(samples - 1, 1), momentum, 1 - momentum].map((n) => tf.scalar(n));
      const operands = [...running, mean, variance, part('bias'), ...scalars];
      evaluateFormula({ formula: follow, operands }).forEach((next, i) => running[i].assign(next));
    });
    return output;
  }

  const unit = (name: string, input: tf.Tensor) =>
    normalise(name, conv3d(input, variables[`${name}.filter`]));

  function join(level: number, coarse: tf.Tensor, skip: tf.Tensor): tf.Tensor {
    const [upFilter, bias, filter] = ['filter', 'bias', 'a.filter'].map(
      (key) => variables[`up${level}.${key}`],
    );
    if (!mergingPays(skip)) return conv3d([upConv3d(coarse, upFilter, { bias }), skip], filter);
    const inputs = {
      coarse: { values: coarse, region: regionOf(sidesOf(coarse)) },
      skip,
      wanted: regionOf(sidesOf(skip)),
    };
    return applyJoin(mergeJoin(upFilter, bias, filter), inputs, {});
  }

  function descend(input: tf.Tensor, level: number): tf.Tensor {
    const skip = unit(`down${level}.b`, unit(`down${level}.a`, input));
    if (level === levels - 1) return skip;
    const coarse = descend(maxPool3d(skip), level + 1);
    return unit(`up${level}.b`, normalise(`up${level}.a`, join(level, coarse, skip)));
  }

  return linear(descend(x, 0), variables['head.filter'], { bias: variables['head.bias'] });
}

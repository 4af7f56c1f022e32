import * as tf from '@tensorflow/tfjs-core';
import { batchNorm, conv3d, linear, maxPool3d, upConv3d } from '@tomokit/ops3d';
import { normEpsilon } from './weights.js';

/** The logits from batch statistics. Moves the running statistics towards those. */
export function trainingPass(
  x: tf.Tensor,
  variables: Record<string, tf.Variable>,
  { levels, momentum }: { levels: number; momentum: number },
): tf.Tensor {
  function follow(running: tf.Variable, latest: tf.Tensor): void {
    running.assign(tf.add(tf.mul(running, momentum), tf.mul(latest, 1 - momentum)));
  }

  function unit(name: string, inputs: tf.Tensor[]): tf.Tensor {
    const part = (key: string) => variables[`${name}.${key}`];
    // Batch norm would take the convolution's bias away again, so only the running mean sees it.
    const { output, mean, variance } = batchNorm(conv3d(inputs, part('filter')), {
      scale: part('scale'),
      offset: part('offset'),
      epsilon: normEpsilon,
      relu: true,
    });
    const samples = output.size / mean.size;
    follow(part('mean'), tf.add(mean, part('bias')));
    follow(part('variance'), tf.mul(variance, samples / Math.max(samples - 1, 1)));
    return output;
  }

  const block = (name: string, inputs: tf.Tensor[]) => unit(`${name}.b`, [unit(`${name}.a`, inputs)]);

  function descend(input: tf.Tensor, level: number): tf.Tensor {
    const skip = block(`down${level}`, [input]);
    if (level === levels - 1) return skip;
    const coarse = descend(maxPool3d(skip), level + 1);
    const enlarged = upConv3d(coarse, variables[`up${level}.filter`], { bias: variables[`up${level}.bias`] });
    return block(`up${level}`, [enlarged, skip]);
  }

  return linear(descend(x, 0), variables['head.filter'], { bias: variables['head.bias'] });
}

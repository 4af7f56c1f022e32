import * as tf from '@tensorflow/tfjs-core';
import { conv3d, linear, maxPool3d, upConv3d } from '@tomokit/ops3d';
import { type Region, cropTo, double, grow, halve, regionOf, sidesOf } from './region.js';
import { normEpsilon } from './weights.js';

type Tensors = Record<string, tf.Tensor>;

/** Each unit's filter and bias, with its batch norm folded in. The caller disposes them. */
export function foldBatchNorm(variables: Tensors): Tensors {
  const folded: Tensors = {};
  for (const key of Object.keys(variables).filter((key) => key.endsWith('.scale'))) {
    const name = key.replace(/\.scale$/, '');
    const part = (key: string) => variables[`${name}.${key}`];
    tf.tidy(() => {
      const gain = tf.div(part('scale'), tf.sqrt(tf.add(part('variance'), normEpsilon)));
      folded[`${name}.filter`] = tf.keep(tf.mul(part('filter'), gain));
      folded[`${name}.bias`] = tf.keep(
        tf.add(tf.mul(tf.sub(part('bias'), part('mean')), gain), part('offset')),
      );
    });
  }
  return folded;
}

/** Frees `inputs` as soon as `operation` has read them. */
function consume(inputs: tf.Tensor[], operation: (...inputs: tf.Tensor[]) => tf.Tensor): tf.Tensor {
  const output = tf.tidy(() => operation(...inputs));
  tf.dispose(inputs.filter((input) => input !== output));
  return output;
}

/** The logits of the region `kept`, from folded weights. The decoder computes only what feeds that region. */
export function predictionPass(
  x: tf.Tensor,
  weights: Tensors,
  { levels, kept }: { levels: number; kept: Region },
): tf.Tensor {
  /** `inputs` cover `wanted`, grown by one voxel where the grid has room. */
  function unit(name: string, inputs: tf.Tensor[], wanted: Region, sides: number[]): tf.Tensor {
    const isInside = wanted.every(([start, end], axis) => start > 0 && end < sides[axis]);
    const options = {
      bias: weights[`${name}.bias`],
      relu: true,
      padding: isInside ? 'valid' : 'same',
    } as const;
    return consume(inputs, () => {
      const output = conv3d(inputs, weights[`${name}.filter`], options);
      return isInside ? output : cropTo(output, grow(wanted, sides), wanted);
    });
  }

  function block(name: string, inputs: tf.Tensor[], wanted: Region, sides: number[]): tf.Tensor {
    return unit(`${name}.b`, [unit(`${name}.a`, inputs, grow(wanted, sides), sides)], wanted, sides);
  }

  function descend(input: tf.Tensor, level: number, wanted: Region): tf.Tensor {
    const sides = sidesOf(input);
    const whole = regionOf(sides);
    const encoded = block(`down${level}`, [input], whole, sides);
    if (level === levels - 1) return consume([encoded], () => cropTo(encoded, whole, wanted));

    const needed = grow(grow(wanted, sides), sides);
    const pooled = maxPool3d(encoded);
    const skip = consume([encoded], () => cropTo(encoded, whole, needed));
    const enlarged = consume([descend(pooled, level + 1, halve(needed))], (coarse) => {
      const fine = upConv3d(coarse, weights[`up${level}.filter`], { bias: weights[`up${level}.bias`] });
      return cropTo(fine, double(halve(needed)), needed);
    });
    return block(`up${level}`, [enlarged, skip], wanted, sides);
  }

  return linear(descend(tf.clone(x), 0, kept), weights['head.filter'], { bias: weights['head.bias'] });
}

import * as tf from '@tensorflow/tfjs-core';
import { type Conv3dOptions, conv3d, linear, maxPool3d } from '@tomokit/ops3d';
import { type MergedJoin, applyJoin, mergeJoin } from './merged-join.js';
import { type Patch, type Region, grow, halve, paddingFor, regionOf, sidesOf } from './region.js';
import { normEpsilon } from './weights.js';

type Tensors = Record<string, tf.Tensor>;

export type FoldedWeights = {
  /** Each unit's filter and bias, with its batch norm folded in, and the head's. */
  readonly tensors: Tensors;
  /** By level. They stand for the filter of its first decoder unit. */
  readonly joins: MergedJoin[];
};

/** The weights in the form that predicts fastest. The caller disposes them. */
export function foldWeights(variables: Tensors, levels: number): FoldedWeights {
  return tf.tidy(() => {
    const tensors: Tensors = {};
    for (const key of ['head.filter', 'head.bias']) tensors[key] = tf.clone(variables[key]);
    for (const key of Object.keys(variables).filter((key) => key.endsWith('.scale'))) {
      const name = key.replace(/\.scale$/, '');
      const part = (key: string) => variables[`${name}.${key}`];
      const gain = tf.div(part('scale'), tf.sqrt(tf.add(part('variance'), normEpsilon)));
      tensors[`${name}.filter`] = tf.mul(part('filter'), gain);
      tensors[`${name}.bias`] = tf.add(tf.mul(tf.sub(part('bias'), part('mean')), gain), part('offset'));
    }
    const joins = Array.from({ length: levels - 1 }, (_, level) => {
      const filter = tensors[`up${level}.a.filter`];
      delete tensors[`up${level}.a.filter`];
      return mergeJoin(variables[`up${level}.filter`], variables[`up${level}.bias`], filter);
    });
    return { tensors, joins };
  });
}

/** The logits of the region `kept`. The decoder computes only what feeds that region. */
export function predictionPass(x: tf.Tensor, { tensors, joins }: FoldedWeights, kept: Region): tf.Tensor {
  const optionsOf = (name: string, held: Region, wanted: Region): Conv3dOptions => ({
    bias: tensors[`${name}.bias`],
    relu: true,
    padding: paddingFor(
      held,
      wanted.map(([start, end]) => [start - 1, end + 1]),
    ),
  });

  /** Frees its input. */
  function unit(name: string, { values, region }: Patch, wanted: Region): Patch {
    const output = conv3d(values, tensors[`${name}.filter`], optionsOf(name, region, wanted));
    values.dispose();
    return { values: output, region: wanted };
  }

  function descend(input: tf.Tensor, level: number, wanted: Region): Patch {
    const sides = sidesOf(input);
    const whole = regionOf(sides);
    const first = unit(`down${level}.a`, { values: input, region: whole }, whole);
    if (level === joins.length) return unit(`down${level}.b`, first, wanted);

    const skip = unit(`down${level}.b`, first, whole).values;
    const middle = grow(wanted, sides);
    const coarse = descend(maxPool3d(skip), level + 1, halve(grow(middle, sides)));
    const options = optionsOf(`up${level}.a`, whole, middle);
    const values = applyJoin(joins[level], { coarse, skip, wanted: middle }, options);
    tf.dispose([coarse.values, skip]);
    return unit(`up${level}.b`, { values, region: middle }, wanted);
  }

  return linear(descend(tf.clone(x), 0, kept).values, tensors['head.filter'], { bias: tensors['head.bias'] });
}

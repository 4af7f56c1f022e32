// With regions, each foreground label has one sigmoid output, which covers all the labels in its region.
import * as tf from '@tensorflow/tfjs-core';
import type { Settings } from './model.js';

export type Regions = readonly (readonly number[])[];

export function regionsOf({
  labels,
  preprocessing: { regions },
}: Omit<Settings, 'description'>): Regions | undefined {
  return (
    regions && labels.slice(1).map((name, k) => (Object.hasOwn(regions, name) ? regions[name] : [k + 1]))
  );
}

/** A smaller region is painted over a larger one. */
const smallestFirst = (regions: Regions): number[] =>
  [...regions.keys()].sort((a, b) => regions[a].length - regions[b].length || b - a);

/** Turns region logits into label scores, whose argmax is the smallest predicted region, or else 0. */
export function labelScores(logits: tf.Tensor, regions: Regions): tf.Tensor {
  const own = tf.split(logits, regions.length, -1);
  const scores: tf.Tensor[] = [];
  for (const k of smallestFirst(regions)) {
    scores[k + 1] = scores[0] ? tf.minimum(own[k], scores[0]) : own[k];
    scores[0] = scores[0] ? tf.minimum(tf.neg(own[k]), scores[0]) : tf.neg(own[k]);
  }
  return tf.concat(scores, -1);
}

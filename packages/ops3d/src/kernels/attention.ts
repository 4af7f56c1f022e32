import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';

/** Added to the score of two tokens of different groups. */
export const apartScore = -100;

/** The operands of `selfAttention`. */
export interface AttentionArgs {
  /** [windows, tokens, 3, heads, depth] */
  readonly qkv: tf.Tensor;
  /** [heads, keys, queries] */
  readonly bias: tf.Tensor;
  /** [windows, tokens] */
  readonly groups?: tf.Tensor;
}

/** `y` and `dy` are [windows, tokens, heads, depth]. */
export interface AttentionGradientArgs extends AttentionArgs {
  readonly y: tf.Tensor;
  readonly dy: tf.Tensor;
}

/** Limits the windows processed at once, since the scores take far more memory than the inputs. */
const scoresAtOnce = 2 ** 22;

interface Part {
  /** Scaled `q`, `k`, `v`: [windows × heads, tokens, depth]. `weights`: [windows × heads, queries, keys]. */
  readonly q: tf.Tensor;
  readonly k: tf.Tensor;
  readonly v: tf.Tensor;
  readonly weights: tf.Tensor;
  /** From [windows, tokens, heads, depth] to this part's windows in `q`'s layout. `byToken` goes back. */
  readonly byHead: (x: tf.Tensor) => tf.Tensor;
  readonly byToken: (x: tf.Tensor) => tf.Tensor;
}

function inParts<Result extends tf.TensorContainer>(
  { qkv, bias, groups }: AttentionArgs,
  use: (part: Part) => Result,
): Result[] {
  const [windows, tokens, , heads, depth] = qkv.shape as number[];
  const atOnce = Math.ceil(scoresAtOnce / bias.size);
  const [operands, added] = [
    tf.unstack(tf.reshape(qkv, [-1, 3, heads * depth]), 1),
    tf.transpose(bias, [0, 2, 1]),
  ];
  const byToken = (x: tf.Tensor) => tf.transpose(tf.reshape(x, [-1, heads, tokens, depth]), [0, 2, 1, 3]);
  return Array.from({ length: Math.ceil(windows / atOnce) }, (_, i) =>
    tf.tidy(() => {
      const own = (x: tf.Tensor) => tf.slice(x, i * atOnce, Math.min(atOnce, windows - i * atOnce));
      const byHead = (x: tf.Tensor) =>
        tf.reshape(tf.transpose(own(tf.reshape(x, [-1, tokens, heads, depth])), [0, 2, 1, 3]), [
          -1,
          tokens,
          depth,
        ]);
      const [unscaled, k, v] = operands.map(byHead);
      const q = tf.mul(unscaled, depth ** -0.5);
      let scores = tf.add(tf.reshape(tf.matMul(q, k, false, true), [-1, heads, tokens, tokens]), added);
      if (groups) {
        const distance = tf.sub(
          tf.reshape(own(groups), [-1, 1, tokens, 1]),
          tf.reshape(own(groups), [-1, 1, 1, tokens]),
        );
        scores = tf.add(scores, tf.mul(tf.minimum(tf.abs(distance), 1), apartScore));
      }
      return use({ q, k, v, weights: tf.softmax(tf.reshape(scores, [-1, tokens, tokens])), byHead, byToken });
    }),
  );
}

export const attention = defineKernel('Ops3dAttention', (args: AttentionArgs) =>
  tf.concat(inParts(args, ({ v, weights, byToken }) => byToken(tf.matMul(weights, v)))),
);

/** Gives the gradients of `qkv` and `bias`. The scores are made again, so that none need be kept. */
export const attentionGradient = defineKernel('Ops3dAttentionGradient', (args: AttentionGradientArgs) => {
  const { qkv, bias } = args;
  const parts = inParts(args, ({ q, k, v, weights, byHead, byToken }) => {
    const dy = byHead(args.dy);
    const expected = tf.sum(tf.mul(dy, byHead(args.y)), 2, true);
    const slopes = tf.mul(weights, tf.sub(tf.matMul(dy, v, false, true), expected));
    const each = [
      tf.mul(tf.matMul(slopes, k), qkv.shape[4]! ** -0.5),
      tf.matMul(slopes, q, true),
      tf.matMul(weights, dy, true),
    ];
    const rows = each.map((x) => tf.reshape(byToken(x), [-1, qkv.shape[3]! * qkv.shape[4]!]));
    return [tf.concat(rows, 1), tf.sum(tf.reshape(slopes, [-1, bias.size]), 0)];
  });
  const summed = parts.map((part) => part[1]).reduce((sum, part) => tf.add(sum, part));
  return [
    tf.reshape(tf.concat(parts.map((part) => part[0])), qkv.shape),
    tf.transpose(tf.reshape(summed, bias.shape), [0, 2, 1]),
  ];
});

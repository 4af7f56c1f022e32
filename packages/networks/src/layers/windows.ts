// A Swin transformer's own layers (Liu et al., ICCV 2021), as MONAI has them in 3D.
import * as tf from '@tensorflow/tfjs-core';
import {
  type Grouping,
  activate,
  batchedProduct,
  gatherFromCells,
  groupPoints,
  preferredBatchSize,
  softmax,
} from '@tomokit/ops3d';
import { type Layer, type Value, apply, channelsOf, sidesOf } from '../value.js';
import { weight } from '../weights.js';
import { dense } from './convolution.js';
import { divideSides } from './resizing.js';
import { type Attention, type Layout, apart, layOut, tableSide, windowsOf } from './window-layout.js';
import { addAttention } from './window-onnx.js';

/** Windows are taken a few at a time, so that their scores stay in the cache. */
const scoresAtOnce = 2 ** 19;

/** A value lasts as long as its network keeps the plan for its shapes. */
const layouts = new WeakMap<Value, Layout>();
const blockOrders = new WeakMap<Value, Grouping>();
const once = <T>(made: WeakMap<Value, T>, value: Value, make: () => T): T =>
  made.get(value) ?? made.set(value, make()).get(value)!;

/** From the queries, keys and values of some windows' tokens, with what each head adds to each pair's score. */
function attend(rows: tf.Tensor, added: tf.Tensor): tf.Tensor {
  const [heads, tokens] = added.shape;
  const depth = rows.shape[1]! / 3 / heads;
  const [q, k, v] = tf.unstack(
    tf.transpose(tf.reshape(rows, [-1, tokens, 3, heads, depth]), [2, 0, 3, 1, 4]),
  );
  // Unlike `tf.add`, this keeps no copy of the scores for the gradient.
  const scores = activate(batchedProduct(tf.mul(q, depth ** -0.5), k, { transposeB: true }), {
    residual: tf.stack(Array<tf.Tensor>(q.shape[0]).fill(added)),
  });
  return tf.reshape(tf.transpose(batchedProduct(softmax(scores), v), [0, 2, 1, 3]), [-1, heads * depth]);
}

const attentionLayer: Layer<Attention['operands'], Attention['settings']> = {
  shape: ({ qkv }) => qkv.shape.with(4, channelsOf(qkv) / 3),
  run({ qkv, bias, table }, value) {
    const { toTokens, toVoxels, toPairs, runs } = once(layouts, value, () => layOut(value));
    const [{ heads }, { tokens }] = [value.settings, windowsOf(value)];
    const perWindow = heads * tokens ** 2;
    const atOnce = Math.max(Math.floor(scoresAtOnce / perWindow), preferredBatchSize(perWindow));
    const lengths = runs.map(({ windows }) =>
      Array.from(
        { length: Math.ceil(windows / atOnce) },
        (_, i) => tokens * Math.min(atOnce, windows - i * atOnce),
      ),
    );
    const pieces = tf.tidy(() => {
      // The padding is zeros before the layer that gives qkv, and so its bias after it.
      const rows = tf.concat([tf.reshape(qkv, [-1, bias.size]), tf.expandDims(bias)]);
      const [all, sizes] = [gatherFromCells(rows, toTokens), lengths.flat()];
      // The tape holds the list that `split` gives, and has no gradient for a list of one.
      return sizes.length > 1 ? [...tf.split(all, sizes)] : [all];
    });
    const learnt = tf.reshape(tf.transpose(gatherFromCells(table, toPairs)), [heads, tokens, tokens]);
    const attended = runs.flatMap(({ parts }, run) =>
      tf.tidy(() => {
        const distance = tf.abs(tf.sub(tf.tensor(parts, [tokens, 1]), tf.tensor(parts)));
        const added = tf.add(learnt, tf.mul(tf.minimum(distance, 1), apart));
        return pieces.splice(0, lengths[run].length).map((piece) => tf.tidy(() => attend(piece, added)));
      }),
    );
    return tf.reshape(gatherFromCells(tf.concat(attended), toVoxels), [...value.shape]);
  },
  onnx: (operands, value, graph) => addAttention(graph, operands, value),
  multiplyAdds(value) {
    const { windows, tokens } = windowsOf(value);
    return 2 * windows * tokens ** 2 * channelsOf(value);
  },
  saves: () => [],
  scratch(value, training) {
    const { windows, tokens } = windowsOf(value);
    const rows = windows * tokens * channelsOf(value);
    return training ? 4 * rows + windows * value.settings.heads * tokens ** 2 : 8 * rows + 4 * scoresAtOnce;
  },
};

/** Self-attention within windows of 7³ voxels, with a learnt bias for each offset. `shifted` moves them by 3. */
export function windowAttention(x: Value, name: string, settings: Attention['settings']): Value {
  const table = weight(name, 'table', [tableSide ** 3, settings.heads]);
  const qkv = dense(x, `${name}.qkv`, 3 * channelsOf(x));
  return dense(
    apply(attentionLayer, { qkv, bias: qkv.operands.bias as Value, table }, settings),
    `${name}.proj`,
    channelsOf(x),
  );
}

/** The z, y and x of a block's voxels, in the order of MONAI's `merging`. */
const corners = ['000', '100', '010', '001', '110', '101', '011', '111'].map((digits) =>
  [...digits].map(Number),
);

const blocksLayer: Layer<{ x: Value }, undefined> = {
  shape: ({ x }) => [x.shape[0], ...divideSides(sidesOf(x), [2, 2, 2]), 8 * channelsOf(x)],
  run({ x }, value) {
    const [ny, nx, channels] = x.shape.slice(2);
    const order = once(blockOrders, value, () => {
      const voxels = new Int32Array(x.size / channels).map((_, i) => {
        const [block, [dz, dy, dx]] = [i >> 3, corners[i & 7]];
        const [row, column] = [Math.floor(block / (nx / 2)), block % (nx / 2)];
        return (
          ((2 * Math.floor(row / (ny / 2)) + dz) * ny + 2 * (row % (ny / 2)) + dy) * nx + 2 * column + dx
        );
      });
      return groupPoints(voxels, voxels.length);
    });
    return tf.reshape(gatherFromCells(tf.reshape(x, [-1, channels]), order), [...value.shape]);
  },
  onnx({ x }, _, graph) {
    const rest = [graph.op('Shape', [x], { start: 2 }), graph.ints([2, 3, 4]), graph.ints([2, 2, 2])];
    return graph.op(
      'Concat',
      corners.map((corner) => graph.op('Slice', [x, graph.ints(corner), ...rest])),
      { axis: 1 },
    );
  },
  saves: () => [],
};

/** Moves each 2×2×2 block of voxels into the channels. */
export const blocksToChannels = (x: Value): Value => apply(blocksLayer, { x }, undefined);

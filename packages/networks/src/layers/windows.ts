// A Swin transformer's own layers (Liu et al., ICCV 2021), as MONAI has them in 3D.
import * as tf from '@tensorflow/tfjs-core';
import { type Grouping, gatherFromCells, groupPoints, selfAttention } from '@tomokit/ops3d';
import { type Layer, type Value, apply, channelsOf, sidesOf } from '../value.js';
import { weight } from '../weights.js';
import { dense } from './convolution.js';
import { divideSides } from './resizing.js';
import { type Attention, type Layout, layOut, tableSide, windowsOf } from './window-layout.js';
import { addAttention } from './window-onnx.js';

/** Cached by value, so an entry lasts as long as the network keeps its plan for those input shapes. */
const layouts = new WeakMap<Value, Layout>();
const blockOrders = new WeakMap<Value, Grouping>();
const once = <T>(made: WeakMap<Value, T>, value: Value, make: () => T): T =>
  made.get(value) ?? made.set(value, make()).get(value)!;

const attentionLayer: Layer<Attention['operands'], Attention['settings']> = {
  shape: ({ qkv }) => qkv.shape.with(4, channelsOf(qkv) / 3),
  run({ qkv, bias, table }, value) {
    const { toTokens, toVoxels, toPairs, parts } = once(layouts, value, () => layOut(value));
    const [{ heads }, { windows, tokens }] = [value.settings, windowsOf(value)];
    // MONAI pads with zeros before the qkv layer, so a padded token equals that layer's bias.
    const rows = tf.tidy(() =>
      gatherFromCells(tf.concat([tf.reshape(qkv, [-1, bias.size]), tf.expandDims(bias)]), toTokens),
    );
    const attended = selfAttention(
      tf.reshape(rows, [windows, tokens, 3, heads, -1]),
      tf.tidy(() => tf.reshape(tf.transpose(gatherFromCells(table, toPairs)), [heads, tokens, tokens])),
      parts && tf.tensor(parts, [windows, tokens]),
    );
    return tf.reshape(gatherFromCells(tf.reshape(attended, [windows * tokens, -1]), toVoxels), [
      ...value.shape,
    ]);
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
    return (training ? 4 : 6) * rows + value.settings.heads * tokens ** 2;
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

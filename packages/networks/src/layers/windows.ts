// A Swin transformer's own layers (Liu et al., ICCV 2021), as MONAI has them in 3D.
import * as tf from '@tensorflow/tfjs-core';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import {
  type Grouping,
  activate,
  batchedProduct,
  gatherFromCells,
  groupPoints,
  preferredBatchSize,
  softmax,
} from '@tomokit/ops3d';
import { type Layer, type Value, apply, channelsOf, sidesOf, sizeOf } from '../value.js';
import { weight } from '../weights.js';
import { dense } from './convolution.js';
import { divideSides } from './resizing.js';

const [fullSide, fullShift] = [7, 3];
const tableSide = 2 * fullSide - 1;
/** Added to the score of two voxels that only the shift brought into one window. */
const apart = -100;
/** Windows are taken a few at a time, so that their scores stay in the cache. */
const scoresAtOnce = 2 ** 19;

/** Every index of a box, last axis fastest. */
const indicesOf = (sides: readonly number[]): number[][] =>
  sides.reduce<number[][]>(
    (outer, side) => outer.flatMap((index) => Array.from({ length: side }, (_, i) => [...index, i])),
    [[]],
  );

/** The table's row for each pair of tokens. A smaller window takes the first tokens of a full one, as MONAI's does. */
function tableRows(tokens: number): Int32Array {
  const places = indicesOf([fullSide, fullSide, fullSide]).map(
    ([z, y, x]) => (z * tableSide + y) * tableSide + x,
  );
  return new Int32Array(tokens ** 2).map(
    (_, i) => places[Math.floor(i / tokens)] - places[i % tokens] + places.at(-1)!,
  );
}

type Attention = Value<{ qkv: Value; bias: Value; table: Value }, { heads: number; shifted: boolean }>;

function windowsOf(value: Attention) {
  const sides = sidesOf(value).map((side) => Math.min(side, fullSide));
  const counts = sidesOf(value).map((side, axis) => Math.ceil(side / sides[axis]));
  const shifts = counts.map((count) => (value.settings.shifted && count > 1 ? fullShift : 0));
  return { sides, counts, shifts, tokens: sizeOf(sides), windows: value.shape[0] * sizeOf(counts) };
}

interface Layout {
  /** From the voxels, and a last row that stands for the padding, to the windows' tokens; and back. */
  readonly toTokens: Grouping;
  readonly toVoxels: Grouping;
  readonly toPairs: Grouping;
  /** Windows that follow each other, and the part of the volume that each of their tokens comes from. */
  readonly runs: { windows: number; parts: number[] }[];
}

function layOut(value: Attention): Layout {
  const { sides, counts, shifts, tokens, windows } = windowsOf(value);
  const [batch, nz, ny, nx] = value.shape;
  const voxels = batch * nz * ny * nx;
  const [voxelOf, tokenOf] = [new Int32Array(windows * tokens), new Int32Array(voxels)];
  const places = indicesOf(sides);
  const wraps = (window: number[]) =>
    counts.map((count, axis) => Number(shifts[axis] > 0 && window[axis] === count - 1)).join();
  let token = 0;
  const runs = indicesOf([2, 2, 2]).map((wrapped) => {
    const alike = indicesOf([...counts, batch]).filter((window) => wraps(window) === wrapped.join());
    for (const window of alike) {
      const [zs, ys, xs] = sides.map((side, axis) =>
        Array.from(
          { length: side },
          (_, i) => (window[axis] * side + i + shifts[axis]) % (counts[axis] * side),
        ),
      );
      for (const z of zs)
        for (const y of ys)
          for (const x of xs) {
            voxelOf[token] = z < nz && y < ny && x < nx ? ((window[3] * nz + z) * ny + y) * nx + x : voxels;
            if (voxelOf[token] < voxels) tokenOf[voxelOf[token]] = token;
            token++;
          }
    }
    const partOf = (place: number[]) =>
      place.reduce((part, i, axis) => 2 * part + wrapped[axis] * Number(i >= fullSide - fullShift), 0);
    return { windows: alike.length, parts: places.map(partOf) };
  });
  return {
    toTokens: groupPoints(voxelOf, voxels + 1),
    toVoxels: groupPoints(tokenOf, token),
    toPairs: groupPoints(tableRows(tokens), tableSide ** 3),
    runs: runs.filter(({ windows }) => windows > 0),
  };
}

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

/** The same steps, for sides that only the running graph knows. */
function addAttention(
  graph: OnnxGraph,
  { qkv, bias, table }: Record<string, OnnxValue>,
  value: Attention,
): OnnxValue {
  const [op, ints, int64] = [graph.op.bind(graph), (...values: number[]) => graph.ints(values), 7];
  const [{ heads, shifted }, channels] = [value.settings, channelsOf(value)];
  const list = (...parts: OnnxValue[]) => op('Concat', parts, { axis: 0 });
  const along = (values: OnnxValue) => [0, 1, 2].map((axis) => op('Gather', [values, ints(axis)]));
  const sides = op('Shape', [qkv], { start: 2 });
  const window = op('Min', [sides, ints(fullSide)]);
  const padded = op('Add', [sides, op('Mod', [op('Neg', [sides]), window])]);
  const shifts = op('Mul', [
    op('Cast', [op('Greater', [sides, window])], { to: int64 }),
    ints(shifted ? fullShift : 0),
  ]);
  const [counts, lengths, tokens] = [
    along(op('Div', [padded, window])),
    along(window),
    op('ReduceProd', [window]),
  ];
  const ranges = along(padded).map((side) =>
    op(
      'Range',
      [ints(0), side, ints(1)].map((n) => op('Squeeze', [n])),
    ),
  );
  const roll = (x: OnnxValue, by: OnnxValue) =>
    along(by).reduce(
      (rolled, shift, axis) =>
        op('Gather', [rolled, op('Mod', [op('Add', [ranges[axis], shift]), along(padded)[axis]])], {
          axis: axis + 2,
        }),
      x,
    );
  /** To [batch, windows, channels, tokens]. */
  function split(x: OnnxValue, width: number): OnnxValue {
    const blocks = op('Reshape', [
      x,
      list(ints(0, 0), ...counts.flatMap((count, axis) => [count, lengths[axis]])),
    ]);
    return op('Reshape', [
      op('Transpose', [blocks], { perm: [0, 2, 4, 6, 1, 3, 5, 7] }),
      list(ints(0, -1, width), tokens),
    ]);
  }

  const filler = op('Unsqueeze', [bias, ints(1, 2, 3)]);
  const zeroPadded = op('Pad', [
    op('Sub', [qkv, filler]),
    list(ints(0, 0, 0), op('Sub', [padded, sides])),
    '',
    ints(2, 3, 4),
  ]);
  const byHead = op('Reshape', [
    split(roll(op('Add', [zeroPadded, filler]), shifts), 3 * channels),
    list(ints(0, 0, 3 * heads, -1), tokens),
  ]);
  const [q, k, v] = [0, 1, 2].map((part) =>
    op('Slice', [byHead, ints(part * heads), ints((part + 1) * heads), ints(2)]),
  );
  const turn = (x: OnnxValue) => op('Transpose', [x], { perm: [0, 1, 2, 4, 3] });

  const places = ints(...tableRows(fullSide ** 3).filter((_, i) => i % fullSide ** 3 === 0));
  const own = op('Slice', [places, ints(0), tokens]);
  const rows = op('Add', [op('Sub', [op('Unsqueeze', [own, ints(1)]), own]), ints((tableSide ** 3 - 1) / 2)]);
  const parts = ranges
    .map((range, axis) => {
      const isWrapped = op('GreaterOrEqual', [range, along(op('Sub', [padded, shifts]))[axis]]);
      return op('Reshape', [
        op('Where', [isWrapped, graph.floats(2 ** axis), graph.floats(0)]),
        ints(...[1, 1, 1, 1, 1].with(axis + 2, -1)),
      ]);
    })
    .reduce((sum, part) => op('Add', [sum, part]));
  const [down, across] = [4, 3].map((axis) => op('Unsqueeze', [split(parts, 1), ints(axis)]));
  const scores = [
    op('MatMul', [turn(op('Mul', [q, graph.floats((channels / heads) ** -0.5)])), k]),
    op('Transpose', [op('Gather', [table, rows])], { perm: [2, 0, 1] }),
    op('Where', [op('Equal', [down, across]), graph.floats(0), graph.floats(apart)]),
  ];
  const attended = op('MatMul', [v, turn(op('Softmax', [op('Sum', scores)]))]);
  const blocks = op('Reshape', [attended, list(ints(0), ...counts, ints(channels), window)]);
  const whole = op('Reshape', [
    op('Transpose', [blocks], { perm: [0, 4, 1, 5, 2, 6, 3, 7] }),
    list(ints(0, 0), padded),
  ]);
  return op('Slice', [roll(whole, op('Neg', [shifts])), ints(0, 0, 0), sides, ints(2, 3, 4)]);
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

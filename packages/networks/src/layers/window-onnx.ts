import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import { apartScore } from '@tomokit/ops3d/kernels';
import { channelsOf } from '../value.js';
import { type Attention, fullShift, fullSide, tableRows, tableSide } from './window-layout.js';

/** Attention within windows, for sides that only the running graph knows. */
export function addAttention(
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

  const places = ints(...tableRows(fullSide ** 3).subarray(0, fullSide ** 3));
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
    op('Where', [op('Equal', [down, across]), graph.floats(0), graph.floats(apartScore)]),
  ];
  const attended = op('MatMul', [v, turn(op('Softmax', [op('Sum', scores)]))]);
  const blocks = op('Reshape', [attended, list(ints(0), ...counts, ints(channels), window)]);
  const whole = op('Reshape', [
    op('Transpose', [blocks], { perm: [0, 4, 1, 5, 2, 6, 3, 7] }),
    list(ints(0, 0), padded),
  ]);
  return op('Slice', [roll(whole, op('Neg', [shifts])), ints(0, 0, 0), sides, ints(2, 3, 4)]);
}

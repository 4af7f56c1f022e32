import * as tf from '@tensorflow/tfjs-core';
import { accelerate, deinterleave, interleave } from '@tomokit/ops3d/kernels';
import { range } from '@tomokit/wasm-emit';
import { type VecFormula, filledTensor, identity, mapViews } from '../programs/elementwise.js';
import { type View, viewFrom, wholeView } from '../programs/view.js';
import { emptyTensor } from '../run/backend.js';
import { BACKEND_NAME, override } from './stock.js';

function copyOf(view: View, shape: readonly number[]): tf.Tensor {
  const output = emptyTensor(shape);
  mapViews(identity, shape, [view], [wholeView(output)]);
  return output;
}

function paste(x: tf.Tensor, output: tf.Tensor, begin: readonly number[]): void {
  mapViews(identity, x.shape, [wholeView(x)], [viewFrom(output, begin)]);
}

/** One view for each place in a 2×2×2 block. */
function blockViews(tensor: tf.Tensor): View[] {
  const strides = wholeView(tensor).strides.map((stride, axis) =>
    axis >= 1 && axis <= 3 ? 2 * stride : stride,
  );
  return range(8).map((i) => ({ ...viewFrom(tensor, [0, i >> 2, (i >> 1) & 1, i & 1, 0]), strides }));
}

const scaledShape = ({ shape }: tf.Tensor, factor: number): number[] =>
  shape.map((length, axis) => (axis >= 1 && axis <= 3 ? Math.floor(factor * length) : length));

function halvesEachSide(
  x: tf.Tensor,
  { filterSize, strides, pad, dimRoundingMode }: tf.MaxPool3DGradAttrs,
): boolean {
  const shape = (x as tf.Tensor5D).shape;
  const { outShape, padInfo } = tf.backend_util.computePool3DInfo(
    shape,
    filterSize,
    strides,
    1,
    pad,
    dimRoundingMode,
  );
  return (
    [filterSize, strides].flat().every((n) => n === 2) &&
    padInfo.front + padInfo.top + padInfo.left === 0 &&
    [1, 2, 3].every((axis) => outShape[axis] === shape[axis] >> 1)
  );
}

const largest: VecFormula = (...block) => [block.reduce((a, b) => a.max(b))];

/** As in PyTorch, the first of equal maxima takes the gradient. */
const toFirstLargest: VecFormula = (dy, ...block) => {
  const maximum = block.reduce((a, b) => a.atLeast(b));
  let left = dy;
  return block.map((value) => {
    const isLargest = value.equals(maximum);
    const share = left.and(isLargest);
    left = left.andNot(isLargest);
    return share;
  });
};

export function registerRearranging(): void {
  override<tf.SliceAttrs>(tf.Slice, ({ x }, attrs) => {
    const [begin, size] = tf.slice_util.parseSliceParams(x, attrs.begin, attrs.size);
    tf.slice_util.assertParamsValid(x, begin, size);
    return size.includes(0) ? undefined : copyOf(viewFrom(x, begin), size);
  });

  override<tf.TransposeAttrs>(tf.Transpose, ({ x }, { perm }) => {
    const view = wholeView(x);
    return copyOf(
      { ...view, strides: perm.map((axis) => view.strides[axis]) },
      perm.map((axis) => x.shape[axis]),
    );
  });

  override<tf.ConcatAttrs>(tf.Concat, (inputs, attrs) => {
    const tensors = Object.values(inputs);
    const shapes = tensors.map(({ shape }) => shape);
    const [axis] = tf.util.parseAxisParam(attrs.axis, shapes[0]);
    tf.backend_util.assertParamsConsistent(shapes, axis);
    const output = emptyTensor(tf.backend_util.computeOutShape(shapes, axis));
    const begin = shapes[0].map(() => 0);
    for (const x of tensors) {
      paste(x, output, begin);
      begin[axis] += x.shape[axis];
    }
    return output;
  });

  override<tf.SplitVAttrs>(tf.SplitV, ({ x }, attrs) => {
    const [axis] = tf.util.parseAxisParam(attrs.axis, x.shape);
    const sizes = tf.backend_util.prepareSplitSize(x, attrs.numOrSizeSplits, axis);
    const zeros = x.shape.map(() => 0);
    return sizes.map((size, i) =>
      tf.slice(x, zeros.with(axis, tf.util.sum(sizes.slice(0, i))), x.shape.with(axis, size)),
    );
  });

  override<tf.PadV2Attrs>(tf.PadV2, ({ x }, { paddings, constantValue }) => {
    if (paddings.flat().some((count) => count < 0)) return undefined;
    const output = filledTensor(
      paddings.map(([before, after], axis) => before + x.shape[axis] + after),
      constantValue,
    );
    paste(
      x,
      output,
      paddings.map(([before]) => before),
    );
    return output;
  });

  accelerate(interleave, BACKEND_NAME, ({ phases }) => {
    const output = emptyTensor(scaledShape(phases[0], 2));
    mapViews(identity, phases[0].shape, phases.map(wholeView), blockViews(output));
    return output;
  });

  accelerate(deinterleave, BACKEND_NAME, ({ x }) => {
    const phases = range(8).map(() => emptyTensor(scaledShape(x, 1 / 2)));
    mapViews(identity, phases[0].shape, blockViews(x), phases.map(wholeView));
    return phases;
  });

  override<tf.MaxPool3DAttrs>(tf.MaxPool3D, ({ x }, attrs) => {
    if (!halvesEachSide(x, attrs)) return undefined;
    const output = emptyTensor(scaledShape(x, 1 / 2));
    mapViews(largest, output.shape, blockViews(x), [wholeView(output)]);
    return output;
  });

  override<tf.MaxPool3DGradAttrs>(tf.MaxPool3DGrad, ({ dy, input }, attrs) => {
    if (!halvesEachSide(input, attrs)) return undefined;
    const dx = input.size === 8 * dy.size ? emptyTensor(input.shape) : filledTensor(input.shape, 0);
    mapViews(toFirstLargest, dy.shape, [wholeView(dy), ...blockViews(input)], blockViews(dx));
    return dx;
  });
}

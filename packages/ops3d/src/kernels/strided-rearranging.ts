import * as tf from '@tensorflow/tfjs-core';
import { addWindowed, weightedSum } from './add-windowed.js';
import { coarseShape, deinterleave, fineShape, interleave } from './interleave.js';
import { accelerate } from './kernel.js';
import {
  type StridedEngine,
  copyOfView,
  filledTensor,
  identity,
  overrideStock,
  ownFormula,
} from './strided-engine.js';
import { pool, poolings, toFirstLargest, unpool } from './unpool.js';
import { blockViews, broadcastView, mirroredView, viewFrom, wholeView } from './view.js';

const HALVING = [2, 2, 2];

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

/** Registers kernels that slice, transpose, flip, tile, join, split, pad, interleave, pool and blend. */
export function registerStridedRearranging<Value>(engine: StridedEngine<Value>): void {
  const { backendName, emptyTensor, mapViews } = engine;
  const [max, mean, extremes, share] = [poolings.max, poolings.mean, poolings.extremes, toFirstLargest].map(
    (formula) => ownFormula(engine, formula),
  );

  function paste(x: tf.Tensor, output: tf.Tensor, begin: readonly number[]): void {
    mapViews(identity, x.shape, [wholeView(x)], [viewFrom(output, begin)]);
  }

  overrideStock<tf.SliceAttrs>(engine, tf.Slice, ({ x }, attrs) => {
    const [begin, size] = tf.slice_util.parseSliceParams(x, attrs.begin, attrs.size);
    tf.slice_util.assertParamsValid(x, begin, size);
    return size.includes(0) ? undefined : copyOfView(engine, viewFrom(x, begin), size);
  });

  overrideStock<tf.TransposeAttrs>(engine, tf.Transpose, ({ x }, { perm }) => {
    const view = wholeView(x);
    return copyOfView(
      engine,
      { ...view, strides: perm.map((axis) => view.strides[axis]) },
      perm.map((axis) => x.shape[axis]),
    );
  });

  overrideStock<tf.ReverseAttrs>(engine, tf.Reverse, ({ x }, { dims }) =>
    copyOfView(engine, mirroredView(x, tf.util.parseAxisParam(dims, x.shape)), x.shape),
  );

  overrideStock<tf.TileAttrs>(engine, tf.Tile, ({ x }, { reps }) => {
    if (reps.includes(0)) return undefined;
    const view = wholeView(x);
    const repeated = { ...view, strides: view.strides.flatMap((stride) => [0, stride]) };
    const copy = copyOfView(
      engine,
      repeated,
      x.shape.flatMap((length, axis) => [reps[axis], length]),
    );
    return tf.reshape(
      copy,
      x.shape.map((length, axis) => reps[axis] * length),
    );
  });

  overrideStock<tf.ConcatAttrs>(engine, tf.Concat, (inputs, attrs) => {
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

  overrideStock<tf.SplitVAttrs>(engine, tf.SplitV, ({ x }, attrs) => {
    const [axis] = tf.util.parseAxisParam(attrs.axis, x.shape);
    const sizes = tf.backend_util.prepareSplitSize(x, attrs.numOrSizeSplits, axis);
    const zeros = x.shape.map(() => 0);
    return sizes.map((size, i) =>
      tf.slice(x, zeros.with(axis, tf.util.sum(sizes.slice(0, i))), x.shape.with(axis, size)),
    );
  });

  overrideStock<tf.PackAttrs>(engine, tf.Pack, (inputs, { axis }) => {
    const tensors = Object.values(inputs);
    for (const { shape } of tensors)
      tf.util.assertShapesMatch(
        tensors[0].shape,
        shape,
        'All tensors passed to stack must have matching shapes',
      );
    return tf.concat(
      tensors.map((x) => tf.expandDims(x, axis)),
      axis,
    );
  });

  overrideStock<tf.UnpackAttrs>(engine, tf.Unpack, ({ value }, attrs) => {
    const [axis] = tf.util.parseAxisParam(attrs.axis, value.shape);
    return tf.split(value, value.shape[axis], axis).map((x) => tf.reshape(x, x.shape.toSpliced(axis, 1)));
  });

  overrideStock<tf.PadV2Attrs>(engine, tf.PadV2, ({ x }, { paddings, constantValue }) => {
    if (paddings.flat().some((count) => count < 0)) return undefined;
    const output = filledTensor(
      engine,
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

  accelerate(interleave, backendName, ({ phases, block }) => {
    const output = emptyTensor(fineShape(phases[0].shape, block));
    mapViews(identity, phases[0].shape, phases.map(wholeView), blockViews(output, block));
    return output;
  });

  accelerate(deinterleave, backendName, ({ x, block }) => {
    const places = blockViews(x, block);
    const phases = places.map(() => emptyTensor(coarseShape(x.shape, block)));
    mapViews(identity, phases[0].shape, places, phases.map(wholeView));
    return phases;
  });

  accelerate(pool, backendName, ({ x, block, reduction }) => {
    const shape = coarseShape(x.shape, block);
    const firsts = reduction === 'extremes' ? [0, shape[4]] : [0];
    const output = emptyTensor(shape.with(4, firsts.length * shape[4]));
    const places = firsts.map((first) => viewFrom(output, [0, 0, 0, 0, first]));
    mapViews({ max, mean, extremes }[reduction], shape, blockViews(x, block), places);
    return output;
  });

  accelerate(unpool, backendName, ({ dy, x, block }) => {
    const places = blockViews(x, block);
    const dx = x.size === places.length * dy.size ? emptyTensor(x.shape) : filledTensor(engine, x.shape, 0);
    mapViews(share, dy.shape, [wholeView(dy), ...places], blockViews(dx, block));
    return dx;
  });

  const blend = ownFormula(engine, weightedSum);
  accelerate(addWindowed, backendName, ({ x, mirrored, begin, weights, sum }) => {
    const shape = [...weights.map(({ size }) => size), x.shape[4]!];
    const view = mirroredView(x, mirrored, [...begin]);
    const others = [...weights, ...(sum ? [sum] : [])].map((operand) => broadcastView(operand, shape));
    const output = sum && engine.mapsInPlace ? tf.clone(sum) : emptyTensor(shape);
    mapViews(blend, shape, [{ ...view, strides: view.strides.slice(1) }, ...others], [wholeView(output)]);
    return output;
  });

  overrideStock<tf.MaxPool3DAttrs>(engine, tf.MaxPool3D, ({ x }, attrs) =>
    halvesEachSide(x, attrs) ? pool({ x, block: HALVING, reduction: 'max' }) : undefined,
  );
  overrideStock<tf.MaxPool3DGradAttrs>(engine, tf.MaxPool3DGrad, ({ dy, input }, attrs) =>
    halvesEachSide(input, attrs) ? unpool({ dy, x: input, block: HALVING }) : undefined,
  );
}

import * as tf from '@tensorflow/tfjs-core';
import { avgPool3d, maxPool3d, upsample3d } from '@tomokit/ops3d';
import { TomokitError } from '@tomokit/volume';
import { type Layer, type Value, type Zyx, apply, channelsOf, isVolume, sidesOf, zyx } from '../value.js';
import { checkAlike } from './activation.js';

const nothing = (): Value[] => [];
const withSides = (x: Value, sides: readonly number[]): number[] => [x.shape[0], ...sides, channelsOf(x)];

export function divideSides(sides: readonly number[], strides: Zyx): number[] {
  if (!sides.some((side, axis) => side % strides[axis] > 0))
    return sides.map((side, axis) => side / strides[axis]);
  throw new TomokitError(
    'bad-argument',
    `a stride of ${strides.join('×')} does not divide ${sides.join('×')}`,
  );
}

const poolLayer: Layer<{ x: Value }, { window: Zyx; kind: 'Max' | 'Average' }> = {
  shape: ({ x }, { window }) => withSides(x, divideSides(sidesOf(x), window)),
  run: ({ x }, { settings: { window, kind } }) => (kind === 'Max' ? maxPool3d : avgPool3d)(x, window),
  onnx: ({ x }, { settings: { window, kind } }, graph) =>
    graph.op(`${kind}Pool`, [x], { kernel_shape: window, strides: window }),
  saves: ({ operands, settings }) => (settings.kind === 'Max' ? [operands.x] : []),
};

/** The maximum of each block of voxels. */
export const maxPool = (x: Value, window: number | Zyx = 2): Value =>
  apply(poolLayer, { x }, { window: zyx(window), kind: 'Max' });

/** The mean of each block of voxels. */
export const avgPool = (x: Value, window: number | Zyx = 2): Value =>
  apply(poolLayer, { x }, { window: zyx(window), kind: 'Average' });

const upsampleLayer: Layer<{ x: Value }, Zyx> = {
  shape: ({ x }, factors) =>
    withSides(
      x,
      sidesOf(x).map((side, axis) => side * factors[axis]),
    ),
  run: ({ x }, { settings }) => upsample3d(x, settings),
  onnx: ({ x }, { settings }, graph) =>
    graph.op('Resize', [x, '', graph.floats([1, 1, ...settings])], {
      coordinate_transformation_mode: 'asymmetric',
      nearest_mode: 'floor',
    }),
  saves: nothing,
};

/** Nearest-neighbour upsampling by a whole `factor`. */
export const upsample = (x: Value, factor: number | Zyx = 2): Value =>
  apply(upsampleLayer, { x }, zyx(factor));

/** The layer of `concat`, for rewrites. */
export const concatLayer: Layer<{ parts: Value[] }, undefined> = {
  shape({ parts }) {
    checkAlike('concat', parts, parts[0].shape.length - 1);
    return parts[0].shape.with(-1, tf.util.sum(parts.map(channelsOf)));
  },
  run: ({ parts }) => tf.concat(parts, parts[0].rank - 1),
  onnx: ({ parts }, value, graph) => graph.op('Concat', parts, { axis: isVolume(value) ? 1 : 2 }),
  saves: nothing,
};

/** Joins values along their channels. A convolution of the result reads the parts, with no copy. */
export const concat = (...parts: Value[]): Value => apply(concatLayer, { parts }, undefined);

const padLayer: Layer<{ x: Value }, Zyx> = {
  shape: ({ x }, multiple) =>
    withSides(
      x,
      sidesOf(x).map((side, axis) => Math.ceil(side / multiple[axis]) * multiple[axis]),
    ),
  run: ({ x }, { shape }) =>
    tf.util.arraysEqual(x.shape, [...shape])
      ? x
      : tf.pad(
          x,
          shape.map((side, axis) => [0, side - x.shape[axis]]),
        ),
  onnx({ x }, { settings }, graph) {
    // Mod takes the sign of its divisor, so this is what each side lacks of a multiple.
    const lacking = graph.op('Mod', [
      graph.op('Neg', [graph.op('Shape', [x], { start: 2 })]),
      graph.ints(settings),
    ]);
    return graph.op('Pad', [
      x,
      graph.op('Concat', [graph.ints([0, 0, 0]), lacking], { axis: 0 }),
      '',
      graph.ints([2, 3, 4]),
    ]);
  },
  saves: nothing,
};

export const padToMultiple = (x: Value, multiple: Zyx): Value => apply(padLayer, { x }, multiple);

/** Crops a box of `sides` at `start`. Without `sides`, the box has the size of `like`. */
export const cropLayer: Layer<
  { x: Value; like?: Value },
  { start: readonly number[]; sides?: readonly number[] }
> = {
  shape: ({ x, like }, { sides = sidesOf(like!) }) => withSides(x, sides),
  run: ({ x }, { shape, settings }) =>
    tf.util.arraysEqual(x.shape, [...shape]) ? x : tf.slice(x, [0, ...settings.start, 0], [...shape]),
  onnx: ({ x, like }, _, graph) =>
    graph.op('Slice', [
      x,
      graph.ints([0, 0, 0]),
      graph.op('Shape', [like!], { start: 2 }),
      graph.ints([2, 3, 4]),
    ]),
  saves: nothing,
};

export const cropLike = (x: Value, like: Value): Value => apply(cropLayer, { x, like }, { start: [0, 0, 0] });

import { type Activation, type Padding, conv3d, linear, upConv3d } from '@tomokit/ops3d';
import { cheapest } from '@tomokit/ops3d/kernels';
import {
  type Layer,
  type Value,
  type Zyx,
  apply,
  channelsOf,
  isVolume,
  sidesOf,
  sizeOf,
  zyx,
} from '../value.js';
import { weight } from '../weights.js';
import { isActive } from './activation.js';
import { divideSides } from './resizing.js';

/** The options of `conv`, `upConv` and `dense`. */
export interface ConvOptions {
  /** Default 3, and for `upConv` 2. */
  readonly kernel?: number | Zyx;
  /** Default 1. The stride of `upConv` always equals its kernel. */
  readonly stride?: number | Zyx;
  /** Default true. */
  readonly bias?: boolean;
}

const positionsOf = ({ shape }: Value): number => sizeOf(shape.slice(0, -1));
const present = (...names: (string | undefined)[]): string[] => names.filter((name) => name !== undefined);

/** Only rewrites give `x` more than one input, or set `scale`, `offset` and `residual`. */
export type ConvOperands = {
  x: Value[];
  filter: Value;
  bias?: Value;
  scale?: Value;
  offset?: Value;
  residual?: Value;
};
export interface ConvSettings extends Activation {
  readonly stride: Zyx;
  readonly padding: Padding;
  readonly norm?: { readonly epsilon: number; readonly groups: number };
}

/**
 * About how many points Winograd's method enlarges a filter to, for an output of that shape. Larger tiles save
 * products, but reading each point's weights costs as much as some 40 tiles' products.
 */
export function tilePoints(
  taps: readonly number[],
  shape: readonly number[],
  stride: Zyx = [1, 1, 1],
): number {
  if (taps.filter((side) => side === 2 || side === 3).length < 2) return 0;
  const choices = [1, 2, 3, 4, 5].map((outputs) => {
    const sides = taps.map((side, axis) => (side === 1 ? 1 : Math.ceil(outputs / stride[axis])));
    const points = sizeOf(sides.map((side, axis) => (side - 1) * stride[axis] + taps[axis]));
    const tiles = shape[0] * sizeOf(sides.map((side, axis) => Math.ceil(shape[axis + 1] / side)));
    return { points, cost: points * (tiles + 40) };
  });
  return cheapest(choices, ({ cost }) => cost).points;
}

export const convLayer: Layer<ConvOperands, ConvSettings> = {
  shape({ x: [x], filter }, { stride, padding }) {
    const sides = sidesOf(x).map(
      (side, axis) => side + padding[axis][0] + padding[axis][1] - filter.shape[axis] + 1,
    );
    return [x.shape[0], ...divideSides(sides, stride), channelsOf(filter)];
  },
  run: ({ x, filter, scale, offset, ...fused }, { settings: { norm, ...settings } }) =>
    conv3d(x, filter, { ...fused, ...settings, norm: norm && { ...norm, scale, offset } }),
  onnx: ({ x: [x], filter, bias }, { settings: { stride, padding } }, graph) =>
    graph.op('Conv', present(x, filter, bias), {
      strides: stride,
      pads: [0, 1].flatMap((end) => padding.map((ends) => ends[end])),
    }),
  multiplyAdds: (value) => positionsOf(value) * sizeOf(value.operands.filter.shape),
  saves: (value) => [
    ...value.operands.x,
    value.operands.filter,
    ...(isActive(value.settings) ? [value] : []),
  ],
  prepared: ({ operands: { filter }, settings, shape }) =>
    tilePoints(filter.shape.slice(0, 3), shape, settings.stride) * sizeOf(filter.shape.slice(3)),
  // Only instance norm is done in place, and only in prediction.
  scratch: ({ settings: { norm }, shape }, training) =>
    norm && (training || norm.groups < shape[4]) ? sizeOf(shape) : 0,
};

/** A convolution to `channels`, with "same" zero padding. Its weights are `name.filter` and `name.bias`. */
export function conv(x: Value, name: string, channels: number, options: ConvOptions = {}): Value {
  const { kernel = 3, stride = 1, bias = true } = options;
  const shape = [...zyx(kernel), channelsOf(x), channels];
  return apply(
    convLayer,
    {
      x: [x],
      filter: weight(name, 'filter', shape),
      bias: bias ? weight(name, 'bias', [channels], shape) : undefined,
    },
    { stride: zyx(stride), padding: zyx(kernel).map((taps) => [(taps - 1) >> 1, taps >> 1] as const) },
  );
}

export const upConvLayer: Layer<{ x: Value; filter: Value; bias?: Value }, undefined> = {
  shape: ({ x, filter }) => [
    x.shape[0],
    ...sidesOf(x).map((side, axis) => side * filter.shape[axis]),
    filter.shape[3],
  ],
  run: ({ x, filter, bias }) => upConv3d(x, filter, { bias }),
  onnx: ({ x, filter, bias }, { operands }, graph) =>
    graph.op('ConvTranspose', present(x, filter, bias), { strides: operands.filter.shape.slice(0, 3) }),
  multiplyAdds: ({ operands: { x, filter } }) => positionsOf(x) * sizeOf(filter.shape),
};

/** A transposed convolution, which multiplies each side by its kernel. Its filter is [z, y, x, out, in]. */
export function upConv(
  x: Value,
  name: string,
  channels: number,
  options: Omit<ConvOptions, 'stride'> = {},
): Value {
  const { kernel = 2, bias = true } = options;
  const shape = [...zyx(kernel), channels, channelsOf(x)];
  const filter = weight(name, 'filter', shape);
  return apply(
    upConvLayer,
    { x, filter, bias: bias ? weight(name, 'bias', [channels], shape) : undefined },
    undefined,
  );
}

/** The layer of `dense`, for rewrites. Only they set `residual` and `reluInput`. */
export const denseLayer: Layer<
  { x: Value; matrix: Value; bias?: Value; residual?: Value },
  { readonly reluInput?: boolean }
> = {
  shape: ({ x, matrix }) => x.shape.with(-1, channelsOf(matrix)),
  run: ({ x, matrix, ...fused }, { settings }) => linear(x, matrix, { ...fused, ...settings }),
  onnx({ x, matrix, bias }, value, graph) {
    if (isVolume(value)) return graph.op('Conv', present(x, matrix, bias));
    const product = graph.op('MatMul', [x, matrix]);
    return bias ? graph.op('Add', [product, bias]) : product;
  },
  multiplyAdds: (value) => positionsOf(value) * sizeOf(value.operands.matrix.shape),
  saves: ({ operands: { x, matrix } }) => [x, matrix],
};

/** A linear map of each voxel's or point's channels. Its weights are `name.weight` and `name.bias`. */
export function dense(
  x: Value,
  name: string,
  channels: number,
  { bias = true }: Pick<ConvOptions, 'bias'> = {},
): Value {
  const shape = [channelsOf(x), channels];
  const matrix = weight(name, 'weight', shape, isVolume(x) ? [1, 1, 1, ...shape] : shape);
  return apply(
    denseLayer,
    { x, matrix, bias: bias ? weight(name, 'bias', [channels], shape) : undefined },
    {},
  );
}

import { type Random, TomokitError, drawNormal, drawUniform } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { type Layer, type Operands, type Value, apply, sizeOf } from './value.js';

/** A weight's role in its layer. It is the suffix of its name, unless a description has `suffixes`. */
export type Role = 'filter' | 'weight' | 'bias' | 'scale' | 'offset' | 'mean' | 'variance' | 'table';

/** One of a network's weights. Matrices are [in, out], and filters [z, y, x, in, out]. */
export interface WeightSpec {
  readonly name: string;
  readonly role: Role;
  readonly shape: number[];
  /** The shape that PyTorch and ONNX give it, with outputs and inputs first. */
  readonly torchShape: number[];
  /** How many inputs feed each output of its layer. `fanOut` is how many outputs each input feeds. */
  readonly fanIn: number;
  readonly fanOut: number;
}

/**
 * Gives a weight's initial value: a constant, or a function that draws each element. `undefined` means 0, or
 * 1 for a scale or a variance.
 */
export type Initialiser = (weight: WeightSpec) => number | ((random: Random) => number) | undefined;

/** PyTorch's default: filters, matrices and biases uniform within ±1/√`fanIn`. */
export const pytorchUniform: Initialiser = ({ role, fanIn }) =>
  ['filter', 'weight', 'bias'].includes(role)
    ? (random) => drawUniform(random, -1, 1) / Math.sqrt(fanIn)
    : undefined;

/** Keras's default: Glorot-uniform filters and matrices, and biases of 0. */
export const glorotUniform: Initialiser = ({ shape, fanIn, fanOut }) => {
  const limit = Math.sqrt(6 / (fanIn + fanOut));
  return shape.length > 1 ? (random) => drawUniform(random, -limit, limit) : undefined;
};

/** nnU-Net's default: He-normal filters and matrices for a leaky ReLU of 0.01, and biases of 0. */
export const heNormal: Initialiser = ({ shape, fanIn }) => {
  const deviation = Math.sqrt(2 / (1 + 0.01 ** 2) / fanIn);
  return shape.length > 1 ? (random) => deviation * drawNormal(random) : undefined;
};

/** `serial` tells the order in which a `forward` asked for its weights. */
export type WeightValue = Value<Operands, WeightSpec & { readonly serial: number }>;
let serial = 0;

export const weightLayer: Layer<Operands, WeightValue['settings']> = {
  shape: (_, { shape }) => shape,
  run: () => undefined,
};
export const isWeight = (value: Value): value is WeightValue => value.layer === weightLayer;
export const isStatistic = ({ role }: WeightSpec): boolean => role === 'mean' || role === 'variance';

/**
 * Declares a weight of the layer `name`. `kernel` is the shape of that layer's filter or matrix, which gives
 * the fan-in and fan-out. A matrix on volumes has a kernel of [1, 1, 1, in, out].
 */
export function weight(name: string, role: Role, shape: number[], kernel: number[] = shape): Value {
  if (typeof name !== 'string') throw wrongArgument(name, "a layer's name", 'a text, before its channels');
  if (!shape.every((side) => Number.isInteger(side) && side > 0))
    throw new TomokitError(
      'bad-argument',
      `"${name}" needs whole, positive sizes, not [${shape.join(', ')}]`,
    );
  const [taps, [inputs, outputs = inputs]] = [kernel.slice(0, -2), kernel.slice(-2)];
  const torchShape = shape.length > 1 && role !== 'table' ? [outputs, inputs, ...taps] : shape;
  const [fanIn, fanOut] = [inputs * sizeOf(taps), outputs * sizeOf(taps)];
  return apply(weightLayer, {}, { name, role, shape, torchShape, fanIn, fanOut, serial: serial++ });
}

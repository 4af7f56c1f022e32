import type * as tf from '@tensorflow/tfjs-core';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import { TomokitError } from '@tomokit/volume';

/** A number for each spatial axis of a tensor. */
export type Zyx = readonly [z: number, y: number, x: number];

/** What a layer reads, by name. */
export type Operands = Readonly<Record<string, Value | readonly Value[] | undefined>>;

/** A node of a network's graph: a symbolic tensor, with the layer that makes it and that layer's operands. */
export interface Value<O extends Operands = Operands, S = unknown> {
  readonly layer: Layer<O, S>;
  readonly operands: O;
  readonly settings: S;
  /** [batch, z, y, x, channels] or [points, channels]. A length that the input decides is NaN in a description. */
  readonly shape: readonly number[];
}

/** A value that is `Data` when the network runs, instead of a tensor. */
export type Holding<Data> = Value & { readonly holds: Data };

/** The operands `O`, with each value replaced by a `T`. */
export type As<O, T> = {
  readonly [K in keyof O]: Exclude<O[K], undefined> extends readonly Value[] ? T[] : T;
};

/** Operands as a running layer gets them. */
export type Computed<O> = {
  readonly [K in keyof O]: O[K] extends Holding<infer Data> ? Data : As<O, tf.Tensor>[K];
};

/** How a network runs. */
export interface Mode {
  readonly training: boolean;
  readonly momentum: number;
}

/** A kind of layer: all that running, export and costs need to know of it. */
export interface Layer<O extends Operands = Operands, S = unknown> {
  shape(operands: O, settings: S): readonly number[];
  /** Computes the result with differentiable operations. Tensors that it does not return are disposed. */
  run(operands: Computed<O>, value: Value<O, S>, mode: Mode): unknown;
  /**
   * Adds the layer to an ONNX graph, in which volumes are [batch, channels, z, y, x] and points are [batch,
   * points, channels]. Layers that only rewrites make can omit it.
   */
  onnx?(operands: As<O, OnnxValue>, value: Value<O, S>, graph: OnnxGraph): OnnxValue;
  /** The multiply-adds of its forward pass. Default 0. */
  multiplyAdds?(value: Value<O, S>): number;
  /** The values that its gradient needs. Default: its operands. */
  saves?(value: Value<O, S>): readonly Value[];
  /** How many temporary floats it holds while it runs, or in training until its gradient is taken. */
  scratch?(value: Value<O, S>, training: boolean): number;
  /** How many floats its weights take once a backend has transformed them. Prediction keeps that form. */
  prepared?(value: Value<O, S>): number;
  /** Whether its result is plain data instead of a tensor. */
  readonly plain?: boolean;
}

/** Applies a layer to operands, and gives the resulting graph node. Only its shape is computed. */
export function apply<O extends Operands, S>(layer: Layer<O, S>, operands: O, settings: S): Value<O, S> {
  return { layer, operands, settings, shape: layer.shape(operands, settings) };
}

/** The same layer with some other operands or settings. */
export const revise = <O extends Operands, S>(
  value: Value<O, S>,
  operands: Partial<O>,
  settings?: Partial<S>,
): Value<O, S> =>
  apply(
    value.layer,
    { ...value.operands, ...operands },
    settings ? { ...value.settings, ...settings } : value.settings,
  );

/** A value that is given when the network runs. */
export const given = <S>(shape: readonly number[], plain?: boolean, settings?: S): Value<Operands, S> =>
  apply<Operands, S>({ shape: () => shape, run: () => undefined, plain }, {}, settings as S);

/** A value that a rewrite derives from weights. Prediction computes it once; training, at every step. */
export const derive = <O extends Operands>(
  operands: O,
  shape: readonly number[],
  run: (operands: Computed<O>) => tf.TensorContainer,
): Value => apply<O, undefined>({ shape: () => shape, run }, operands, undefined);

export const sizeOf = (shape: readonly number[]): number => shape.reduce((size, side) => size * side, 1);
/** The length of a value's last axis. */
export const channelsOf = ({ shape }: Value): number => shape.at(-1)!;
export const isVolume = ({ shape }: Value): boolean => shape.length === 5;
export const sidesOf = ({ shape }: { shape: readonly number[] }): number[] => shape.slice(1, 4);

export function zyx(each: number | Zyx, name = 'a kernel, stride or window', least = 1): Zyx {
  const all: Zyx = typeof each === 'number' ? [each, each, each] : each;
  if (Array.isArray(all) && all.length === 3 && all.every((n) => Number.isInteger(n) && n >= least))
    return all;
  throw new TomokitError(
    'bad-argument',
    `${name} must be a whole number from ${least}, or one each for z, y and x, not ${String(each)}`,
  );
}

export const operandsOf = ({ operands }: Value): Value[] =>
  Object.values(operands).flatMap((operand) => operand ?? []);

export function mapOperands<T>({ operands }: Value, map: (operand: Value) => T): Record<string, T | T[]> {
  const mapped: Record<string, T | T[]> = {};
  for (const [key, operand] of Object.entries(operands))
    if (operand) mapped[key] = 'layer' in operand ? map(operand) : operand.map((each) => map(each));
  return mapped;
}

/** `outputs` and their dependencies in topological order. The operands of a leaf are not visited. */
export function inOrder(outputs: readonly Value[], isLeaf?: (value: Value) => boolean): Value[] {
  const order = new Set<Value>();
  function visit(value: Value): void {
    if (order.has(value)) return;
    if (!isLeaf?.(value)) operandsOf(value).forEach(visit);
    order.add(value);
  }
  outputs.forEach(visit);
  return [...order];
}

/** A value with `map` applied to its operands, or the same object if none of them changes. */
export function rebuild(value: Value, map: (operand: Value) => Value): Value {
  if (operandsOf(value).every((operand) => map(operand) === operand)) return value;
  return apply(value.layer, mapOperands(value, map), value.settings);
}

/** Rebuilds `outputs`, with some of the values that they depend on replaced. */
export function substitute(outputs: readonly Value[], replacements: ReadonlyMap<Value, Value>): Value[] {
  const done = new Map(replacements);
  const find = (value: Value): Value => done.get(value)!;
  for (const value of inOrder(outputs, (value) => replacements.has(value)))
    if (!done.has(value)) done.set(value, rebuild(value, find));
  return outputs.map(find);
}

// How a shader reaches strided views, four values of the last axis at a time.
import type * as tf from '@tensorflow/tfjs-core';
import type { View } from '@tomokit/ops3d/kernels';
import { activeBackend } from '../run/backend.js';
import { type Binding, type Launch, range } from '../run/program.js';

export interface Access {
  /** Absent for a scalar, which comes as an argument. */
  readonly buffer?: string;
  readonly along: 'dense' | 'repeated' | 'strided';
}

type Bindings = Record<string, Binding & { tensor: tf.Tensor }>;

const isInVectors = ({ offset, strides }: View, shape: readonly number[]): boolean =>
  shape.at(-1)! % 4 === 0 &&
  offset % 4 === 0 &&
  strides.at(-1) === 1 &&
  strides.slice(0, -1).every((n, axis) => n % 4 === 0 || shape[axis] === 1);

/** Binds each tensor once, however many views it has. */
export function bindViews(
  shape: readonly number[],
  inputs: readonly View[],
  outputs: readonly View[],
): { accesses: Access[] } & Pick<Launch, 'reads' | 'writes' | 'floats'> & { ints: Record<string, number> } {
  const [reads, writes]: Bindings[] = [{}, {}];
  const [ints, floats]: Record<string, number>[] = [{}, {}];
  shape.forEach((length, axis) => (ints[`length${axis}`] = length));
  const names = new Map<object, string>();
  const accesses = [...inputs, ...outputs].map((view, i): Access => {
    const { tensor, offset, strides } = view;
    const scalar = activeBackend().hostScalar(tensor);
    if (scalar !== undefined) {
      floats[`scalar${i}`] = scalar;
      return { along: 'repeated' };
    }
    const buffer = names.get(tensor.dataId) ?? `buffer${i}`;
    names.set(tensor.dataId, buffer);
    const bindings = i < inputs.length ? reads : writes;
    const wasLoose = buffer in bindings && (bindings[buffer] as { type: string }).type === 'f32';
    bindings[buffer] = { tensor, type: !wasLoose && isInVectors(view, shape) ? 'vec4f' : 'f32' };
    ints[`offset${i}`] = offset;
    strides.forEach((stride, axis) => (ints[`stride${i}_${axis}`] = stride));
    return { buffer, along: (['repeated', 'dense'] as const)[strides.at(-1)!] ?? 'strided' };
  });
  return { accesses, reads, writes, ints, floats };
}

/** This and `readView` expect `index0`, `index1`… and `count`, the values left on the last axis, in WGSL. */
export const indexOfView = (i: number, rank: number): string =>
  [`args.offset${i}`, ...range(rank).map((axis) => `index${axis} * args.stride${i}_${axis}`)].join(' + ');

export function readView({ buffer, along }: Access, i: number, rank: number): string {
  if (!buffer) return `vec4f(args.scalar${i})`;
  const at = indexOfView(i, rank);
  if (along === 'dense') return `read_${buffer}(${at}, count)`;
  if (along === 'repeated') return `vec4f(${buffer}[${at}])`;
  const lanes = range(4).map(
    (lane) => `${buffer}[${at} + min(${lane}, count - 1) * args.stride${i}_${rank - 1}]`,
  );
  return `vec4f(${lanes.join(', ')})`;
}

/** Takes the indices of the first `axes` axes from the variable `rest`. */
export const outerIndices = (axes: number): string =>
  range(axes)
    .toReversed()
    .map((axis) => `let index${axis} = ${axis ? `digit(&rest, args.length${axis})` : 'rest'};`)
    .join('\n');

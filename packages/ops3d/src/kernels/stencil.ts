import * as tf from '@tensorflow/tfjs-core';
import { type Arithmetic, onTensors } from './formula.js';
import { defineKernel } from './kernel.js';

/** An input's value at a voxel's neighbour. Each step is −1, 0 or 1. */
export type Neighbours<Value> = (x: number, y: number, z: number) => Value;

/** Arithmetic on each voxel and its neighbours, which a backend may fuse. Define each only once. */
export type Stencil = <Value>(
  math: Arithmetic<Value>,
  inputs: Neighbours<Value>[],
  parameters: Value[],
) => Value[];

/** The arguments of `evaluateStencil`. */
export interface StencilArgs {
  readonly stencil: Stencil;
  /** Each of [batch, z, y, x]. Beyond the border, the edge voxels repeat. */
  readonly inputs: readonly tf.Tensor[];
  readonly parameters?: readonly number[];
  /** Voxels to leave out at each face. */
  readonly rim?: number;
}

/** Each arithmetic step allocates a tensor, so the volume is processed in chunks of this size. */
const CHUNK_VOXELS = 2 ** 16;

function repeatFaces(x: tf.Tensor): tf.Tensor {
  return [3, 2, 1].reduce((grown, axis) => {
    const face = (index: number): tf.Tensor =>
      tf.slice(grown, [0, 0, 0, 0].with(axis, index), grown.shape.with(axis, 1));
    return tf.concat([face(0), grown, face(grown.shape[axis] - 1)], axis);
  }, x);
}

/** Evaluates a stencil at each voxel, as [batch, z, y, x, results]. Every result must depend on an input. */
export const evaluateStencil = defineKernel('Ops3dStencil', (args: StencilArgs) => {
  const inputs = args.rim ? args.inputs : args.inputs.map(repeatFaces);
  const rim = args.rim || 1;
  const { shape, size } = inputs[0];
  const offsetOf = (x: number, y: number, z: number): number => x + shape[3]! * (y + shape[2]! * z);
  const margin = offsetOf(rim, rim, rim);
  // In a flat array a neighbour is a plain slice. What wraps round a face lands in the rim, which is cut off.
  const flat = inputs.map((input) => tf.reshape(input, [-1]));
  const parameters = (args.parameters ?? []).map((value) => tf.scalar(value));
  const chunks: tf.Tensor[] = [];
  for (let first = margin; first < size - margin; first += CHUNK_VOXELS) {
    const length = Math.min(CHUNK_VOXELS, size - margin - first);
    const readers = flat.map(
      (input): Neighbours<tf.Tensor> =>
        (x, y, z) =>
          tf.slice(input, first + offsetOf(x, y, z), length),
    );
    chunks.push(tf.tidy(() => tf.stack(args.stencil(onTensors, readers, parameters), 1)));
  }
  const whole = tf.reshape(tf.concat([...chunks, tf.zeros([2 * margin, chunks[0].shape[1]!])]), [
    ...shape,
    -1,
  ]);
  return tf.slice(whole, 0, [shape[0], ...shape.slice(1).map((length) => length - 2 * rim), -1]);
});

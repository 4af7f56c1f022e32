import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';
import { asRows } from './product.js';

const taps = [0, 1, 2];

/** The planes that each z tap sees, padded and stacked as 2D images. */
function planesPerTap(inputs: readonly tf.Tensor[], pad: number): tf.Tensor4D[] {
  const joined = tf.concat([...inputs], 4);
  const padded = pad
    ? tf.pad(
        joined,
        [0, pad, pad, pad, 0].map((n): [number, number] => [n, n]),
      )
    : joined;
  const [batch, depth, height, width, channels] = padded.shape;
  // Stock backends slice quickly only up to rank 4.
  const planes = tf.reshape(padded, [batch, depth, -1]);
  return taps.map((z) =>
    tf.reshape(tf.slice(planes, [0, z, 0], [-1, depth - 2, -1]), [-1, height, width, channels]),
  );
}

export interface ConvolveArgs {
  /** Joined along their channels. */
  readonly inputs: readonly tf.Tensor[];
  /** [3, 3, 3, in, out] */
  readonly filter: tf.Tensor;
  /** Zeros on each side: 0, 1 or 2. */
  readonly pad: number;
  readonly bias?: tf.Tensor;
  readonly relu?: boolean;
}

// Three conv2d calls are many times faster than the stock wasm conv3d.
export const convolve = defineKernel('Ops3dConvolve', ({ inputs, filter, pad, bias, relu }: ConvolveArgs) => {
  const filters = tf.unstack(filter) as tf.Tensor4D[];
  let y: tf.Tensor = tf.addN(
    planesPerTap(inputs, pad).map((planes, z) => tf.conv2d(planes, filters[z], 1, 'valid')),
  );
  if (bias) y = tf.add(y, bias);
  return tf.reshape(relu ? tf.relu(y) : y, [inputs[0].shape[0], -1, ...y.shape.slice(1)]);
});

export interface InputGradientArgs {
  readonly dy: tf.Tensor;
  readonly filter: tf.Tensor;
  /** That of the forward pass. */
  readonly pad: number;
  /** The run of input channels whose gradient is wanted. */
  readonly firstChannel: number;
  readonly channels: number;
}

export const convolveInputGradient = defineKernel(
  'Ops3dConvolveInputGradient',
  ({ dy, filter, pad, firstChannel, channels }: InputGradientArgs) => {
    const perTap = tf.reshape(filter, [27, ...filter.shape.slice(3)]);
    const mirrored = tf.reverse(tf.slice(perTap, [0, firstChannel, 0], [-1, channels, -1]), 0);
    const adjoint = tf.reshape(tf.transpose(mirrored, [0, 2, 1]), [3, 3, 3, -1, channels]);
    return convolve({ inputs: [dy], filter: adjoint, pad: 2 - pad });
  },
);

export interface FilterGradientArgs {
  readonly inputs: readonly tf.Tensor[];
  readonly dy: tf.Tensor;
  readonly pad: number;
}

export const convolveFilterGradient = defineKernel(
  'Ops3dConvolveFilterGradient',
  ({ inputs, dy, pad }: FilterGradientArgs) => {
    // With dy padded to the planes' size, a tap is a shift of whole rows, which stock backends slice quickly.
    const dyRows = asRows(
      tf.pad(tf.reshape(dy, [-1, ...dy.shape.slice(2)]), [
        [0, 0],
        [0, 2],
        [0, 2],
        [0, 0],
      ]),
    );
    const lineRows = dy.shape[3]! + 2;
    const rows = dyRows.shape[0] - 2 * lineRows - 2;
    const dyColumns = tf.transpose(tf.slice(dyRows, 0, rows));
    const perTap = planesPerTap(inputs, pad).flatMap((planes) => {
      const tapGradient = (y: number, x: number): tf.Tensor =>
        tf.transpose(tf.matMul(dyColumns, tf.slice(asRows(planes), y * lineRows + x, rows)));
      return taps.flatMap((y) => taps.map((x) => tf.tidy(() => tapGradient(y, x))));
    });
    return tf.reshape(tf.concat(perTap), [3, 3, 3, -1, dy.shape[4]!]);
  },
);

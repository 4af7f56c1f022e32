import * as tf from '@tensorflow/tfjs-core';
import { defineKernel } from './kernel.js';
import { asRows } from './product.js';

/** The zeros before and after z, y and x. A negative number leaves voxels out instead. */
export type Padding = readonly (readonly [before: number, after: number])[];

/** The padding with which an output's gradient, convolved, has the input's size. */
export const adjointPadding = (padding: Padding, taps: number): Padding =>
  padding.map(([before, after]) => [taps - 1 - before, taps - 1 - after]);

/** The size of a convolution's output, as z, y, x. */
export const convolvedSize = ({ shape }: tf.Tensor, padding: Padding, taps: number): number[] =>
  padding.map(([before, after], axis) => shape[axis + 1] + before + after - taps + 1);

const upTo = (count: number): number[] => [...Array(count).keys()];

function padded(x: tf.Tensor, padding: Padding): tf.Tensor {
  const zeros = padding.map(([before, after]): [number, number] => [Math.max(before, 0), Math.max(after, 0)]);
  const grown = zeros.flat().some(Boolean) ? tf.pad(x, [[0, 0], ...zeros, [0, 0]]) : x;
  // Stock backends slice quickly only up to rank 4.
  return padding.reduce((cut, [before, after], i) => {
    if (before >= 0 && after >= 0) return cut;
    const length = x.shape[i + 1] + before + after;
    const lines = tf.reshape(cut, [tf.util.sizeFromShape(cut.shape.slice(0, i + 1)), cut.shape[i + 1], -1]);
    const kept = tf.slice(lines, [0, Math.max(-before, 0), 0], [-1, length, -1]);
    return tf.reshape(kept, cut.shape.with(i + 1, length));
  }, grown);
}

/** The planes that each z tap sees, padded and stacked as 2D images. */
function planesPerTap(inputs: readonly tf.Tensor[], padding: Padding, taps: number): tf.Tensor4D[] {
  const joined = padded(tf.concat([...inputs], 4), padding);
  const [batch, depth, height, width, channels] = joined.shape;
  const planes = tf.reshape(joined, [batch, depth, -1]);
  return upTo(taps).map((z) =>
    tf.reshape(tf.slice(planes, [0, z, 0], [-1, depth - taps + 1, -1]), [-1, height, width, channels]),
  );
}

/** The arguments of `convolve`. */
export interface ConvolveArgs {
  /** Joined along their channels. */
  readonly inputs: readonly tf.Tensor[];
  /** [taps, taps, taps, in, out], with 2 or 3 taps. */
  readonly filter: tf.Tensor;
  readonly padding: Padding;
  readonly bias?: tf.Tensor;
  /** Added before the ReLU. */
  readonly residual?: tf.Tensor;
  readonly relu?: boolean;
}

/** The kernel of `conv3d`. Its portable form is a conv2d for each z tap, which beats the stock wasm conv3d. */
export const convolve = defineKernel('Ops3dConvolve', (args: ConvolveArgs) => {
  const { inputs, filter, padding, bias, residual, relu } = args;
  const filters = tf.unstack(filter) as tf.Tensor4D[];
  let y: tf.Tensor = tf.addN(
    planesPerTap(inputs, padding, filters.length).map((planes, z) =>
      tf.conv2d(planes, filters[z], 1, 'valid'),
    ),
  );
  if (bias) y = tf.add(y, bias);
  if (residual) y = tf.add(y, tf.reshape(residual, y.shape));
  return tf.reshape(relu ? tf.relu(y) : y, [inputs[0].shape[0], -1, ...y.shape.slice(1)]);
});

/** The arguments of `convolveInputGradient`. */
export interface InputGradientArgs {
  readonly dy: tf.Tensor;
  readonly filter: tf.Tensor;
  /** That of the forward pass. */
  readonly padding: Padding;
  /** The run of input channels whose gradient is wanted. */
  readonly firstChannel: number;
  readonly channels: number;
}

/** The gradient of `convolve` for one of its inputs. */
export const convolveInputGradient = defineKernel(
  'Ops3dConvolveInputGradient',
  ({ dy, filter, padding, firstChannel, channels }: InputGradientArgs) => {
    const [taps] = filter.shape;
    const perTap = tf.reshape(filter, [taps ** 3, ...filter.shape.slice(3)]);
    const mirrored = tf.reverse(tf.slice(perTap, [0, firstChannel, 0], [-1, channels, -1]), 0);
    const adjoint = tf.reshape(tf.transpose(mirrored, [0, 2, 1]), [taps, taps, taps, -1, channels]);
    return convolve({ inputs: [dy], filter: adjoint, padding: adjointPadding(padding, taps) });
  },
);

/** The arguments of `convolveFilterGradient`. */
export interface FilterGradientArgs {
  readonly inputs: readonly tf.Tensor[];
  readonly dy: tf.Tensor;
  readonly padding: Padding;
  readonly taps: number;
}

/** The gradient of `convolve` for its filter. */
export const convolveFilterGradient = defineKernel(
  'Ops3dConvolveFilterGradient',
  ({ inputs, dy, padding, taps }: FilterGradientArgs) => {
    const reach = taps - 1;
    // With dy padded to the planes' size, a tap is a shift of whole rows, which stock backends slice quickly.
    const dyRows = asRows(
      tf.pad(tf.reshape(dy, [-1, ...dy.shape.slice(2)]), [
        [0, 0],
        [0, reach],
        [0, reach],
        [0, 0],
      ]),
    );
    const lineRows = dy.shape[3]! + reach;
    const rows = dyRows.shape[0] - reach * (lineRows + 1);
    const dyColumns = tf.transpose(tf.slice(dyRows, 0, rows));
    const perTap = planesPerTap(inputs, padding, taps).flatMap((planes) => {
      const tapGradient = (y: number, x: number): tf.Tensor =>
        tf.transpose(tf.matMul(dyColumns, tf.slice(asRows(planes), y * lineRows + x, rows)));
      return upTo(taps).flatMap((y) => upTo(taps).map((x) => tf.tidy(() => tapGradient(y, x))));
    });
    return tf.reshape(tf.concat(perTap), [taps, taps, taps, -1, dy.shape[4]!]);
  },
);

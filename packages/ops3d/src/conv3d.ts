import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { type ActivateOptions, activate, checkActivation } from './activate.js';
import { tally } from './count-multiply-adds.js';
import { activates, throughActivation } from './kernels/activation.js';
import {
  type ConvolveArgs,
  convolve,
  convolveFilterGradient,
  convolveInputGradient,
  convolvedSize,
  tapsOf,
} from './kernels/convolve.js';
import { convolveWithMoments } from './kernels/moments.js';
import type { Padding } from './kernels/pad.js';
import { asRows } from './kernels/product.js';
import { upConvolve } from './kernels/up-convolve.js';
import { type Norm, groupNorm, normaliseOver } from './normalise.js';
import { type PerAxis, eachAxis } from './settings.js';
import { channelsOf, checkFusedOptions, checkShape, checkVolumes } from './shapes.js';
import { isRecording, withGradient } from './tape.js';

/** The stride and padding of `conv3d`, and what follows it, in order: bias, norm, residual and activation. */
export interface Conv3dOptions extends ActivateOptions {
  /** Default 1. */
  readonly stride?: PerAxis;
  /**
   * `same` (the default) adds (side − 1) / 2 zeros at each end whatever the stride, as PyTorch's networks do;
   * an even filter gets the extra zero at the far end. `valid` adds none. Or give the number of zeros: one
   * for all axes, or a number or a [before, after] pair for each of z, y and x.
   */
  readonly padding?: 'same' | 'valid' | PerAxis | Padding;
  readonly bias?: tf.Tensor;
  /** Instance normalisation, or group normalisation if it has `groups`. */
  readonly norm?: Norm & { readonly groups?: number };
}

function resolvePadding(padding: Conv3dOptions['padding'] = 'same', taps: readonly number[]): Padding {
  if (padding === 'same') return taps.map((side) => [(side - 1) >> 1, side >> 1]);
  const axes: unknown[] = Array.isArray(padding) ? padding : Array(3).fill(padding === 'valid' ? 0 : padding);
  const pairs = axes.map((zeros): unknown[] => (Array.isArray(zeros) ? zeros : [zeros, zeros]));
  if (pairs.length === 3 && pairs.every((pair) => pair.length === 2 && pair.every(Number.isInteger)))
    return pairs as [number, number][];
  throw new TomokitError(
    'bad-argument',
    "conv3d's padding is 'same', 'valid', or a whole number or a pair of them for each of z, y and x",
  );
}

function convolveWithGradient(args: ConvolveArgs): tf.Tensor {
  const { inputs, filter, padding, strides, bias, residual } = args;
  const widths = inputs.map(channelsOf);
  return withGradient('conv3d', [filter, bias, residual, ...inputs], () => {
    const value = convolve(args);
    return {
      value,
      saved: [filter, ...inputs, ...(activates(args) ? [value] : [])],
      backward(outputGradient, [filter, ...saved]) {
        const inputs = saved.slice(0, widths.length);
        const dy = throughActivation(outputGradient, saved[widths.length], args);
        const shared = { dy, filter, padding, strides, size: inputs[0].shape.slice(1, 4) };
        return [
          () => convolveFilterGradient({ inputs, dy, padding, strides, taps: tapsOf(filter) }),
          () => tf.sum(asRows(dy), 0),
          () => dy,
          ...widths.map(
            (channels, i) => () =>
              convolveInputGradient({ ...shared, firstChannel: tf.util.sum(widths.slice(0, i)), channels }),
          ),
        ];
      },
    };
  });
}

/**
 * A convolution of [batch, z, y, x, channels] with a filter of [z, y, x, in, out].
 * Several inputs are joined along their channels, without a copy on a backend that fuses it.
 */
export function conv3d(
  x: tf.Tensor | readonly tf.Tensor[],
  filter: tf.Tensor,
  options: Conv3dOptions = {},
): tf.Tensor5D {
  checkFusedOptions(options);
  checkActivation(options);
  const { bias, norm, residual, relu, leakyRelu, stride = 1 } = options;
  const inputs = [x].flat();
  for (const input of [inputs[0], ...inputs.slice(1)]) checkVolumes("conv3d's input", input);
  const [batch, ...sides] = inputs[0].shape.slice(0, 4);
  for (const input of inputs) checkShape("conv3d's joined input", input, [batch, ...sides, 'channels']);
  checkShape("conv3d's filter", filter, ['z', 'y', 'x', tf.util.sum(inputs.map(channelsOf)), 'out']);
  const [taps, channels] = [tapsOf(filter), channelsOf(filter)];
  const [padding, strides] = [resolvePadding(options.padding, taps), eachAxis("conv3d's stride", stride)];
  const size = convolvedSize(inputs[0], taps, { padding, strides });
  if (Math.min(...size) < 1) {
    throw new TomokitError(
      'bad-argument',
      `conv3d's input of ${sides.join('×')} is smaller than its filter, with this padding`,
    );
  }
  if (bias) checkShape("conv3d's bias", bias, [channels]);
  if (residual) checkShape("conv3d's residual", residual, [batch, ...size, channels]);

  tally(batch * tf.util.sizeFromShape(size) * filter.size);
  const linear = { inputs, filter, padding, strides, bias };
  const ending = { residual, relu, leakyRelu };
  if (!norm) return convolveWithGradient({ ...linear, ...ending }) as tf.Tensor5D;
  const { groups = channels } = norm;
  if (groups === channels && !isRecording()) {
    return withGradient('conv3d', [filter, bias, residual, ...inputs], () => ({
      value: normaliseOver(convolveWithMoments(linear), { ...norm, ...ending }) as tf.Tensor5D,
      backward: () => [],
    }));
  }
  return tf.tidy(() => {
    const y = convolveWithGradient(linear) as tf.Tensor5D;
    return residual
      ? activate(groupNorm(y, { ...norm, groups }), ending)
      : groupNorm(y, { ...norm, groups, relu, leakyRelu });
  });
}

/** A transposed convolution whose stride equals its kernel size. The filter is [z, y, x, out, in]. */
export function upConv3d(
  x: tf.Tensor,
  filter: tf.Tensor,
  options: Pick<Conv3dOptions, 'bias'> = {},
): tf.Tensor5D {
  checkFusedOptions(options);
  const { bias } = options;
  checkVolumes("upConv3d's input", x);
  checkShape("upConv3d's filter", filter, ['z', 'y', 'x', 'out', channelsOf(x)]);
  if (bias) checkShape("upConv3d's bias", bias, [filter.shape[3]!]);
  tally((x.size / channelsOf(x)) * filter.size);
  const taps = tapsOf(filter);
  const placing = { strides: taps, padding: resolvePadding('valid', taps) };
  return withGradient('upConv3d', [x, filter, bias], () => ({
    value: upConvolve({ x, filter, bias }) as tf.Tensor5D,
    saved: [x, filter],
    backward: (dy, [x, filter]) => [
      () => convolve({ inputs: [dy], filter, ...placing }),
      () => convolveFilterGradient({ inputs: [dy], dy: x, taps, ...placing }),
      () => tf.sum(asRows(dy), 0),
    ],
  }));
}

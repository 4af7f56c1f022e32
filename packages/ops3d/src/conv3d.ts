import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import {
  type Padding,
  convolve,
  convolveFilterGradient,
  convolveInputGradient,
  convolvedSize,
} from './kernels/convolve.js';
import { gate } from './kernels/formula.js';
import { asRows } from './kernels/product.js';
import { upConvolve, upConvolveFilterGradient, upConvolveInputGradient } from './kernels/up-convolve.js';
import { channelsOf, checkFusedOptions, checkShape, checkTensor, checkVolumes } from './shapes.js';
import { withGradient } from './tape.js';

/** What `conv3d` fuses with the convolution, and its padding. */
export interface Conv3dOptions {
  readonly bias?: tf.Tensor;
  /** Added to the result, whose shape it has, before the ReLU. */
  readonly residual?: tf.Tensor;
  readonly relu?: boolean;
  /** `same` (the default) keeps the size, as tfjs does; `valid` adds no zeros. Or give each side's. */
  readonly padding?: 'same' | 'valid' | Padding;
}

function resolvePadding(padding: Conv3dOptions['padding'] = 'same', taps: number): Padding {
  if (padding === 'same' || padding === 'valid')
    return Array<Padding[0]>(3).fill(padding === 'same' ? [taps - 2, 1] : [0, 0]);
  const isPair = (pair: Padding[0]): boolean => pair.length === 2 && pair.every(Number.isInteger);
  if (padding.length !== 3 || ![...padding].every(isPair)) {
    throw new TomokitError(
      'bad-argument',
      "conv3d's padding is 'same', 'valid', or a pair of whole numbers for each of z, y and x",
    );
  }
  return padding;
}

/**
 * A convolution of [batch, z, y, x, channels] with a filter of [3, 3, 3, in, out] or [2, 2, 2, in, out].
 * Several inputs are joined along their channels, without a copy on a backend that fuses it.
 */
export function conv3d(
  x: tf.Tensor | readonly tf.Tensor[],
  filter: tf.Tensor,
  options: Conv3dOptions = {},
): tf.Tensor5D {
  checkFusedOptions(options);
  const { bias, residual, relu } = options;
  const inputs = [x].flat();
  for (const input of [inputs[0], ...inputs.slice(1)]) checkVolumes("conv3d's input", input);
  checkTensor("conv3d's filter", filter);
  const taps = filter.shape[0] === 2 ? 2 : 3;
  const padding = resolvePadding(options.padding, taps);
  const widths = inputs.map(channelsOf);
  const [batch, ...sides] = inputs[0].shape.slice(0, 4);
  const size = convolvedSize(inputs[0], padding, taps);
  if (Math.min(...size) < 1) {
    throw new TomokitError(
      'bad-argument',
      `conv3d's input of ${sides.join('×')} is smaller than its filter, with this padding`,
    );
  }
  for (const input of inputs) checkShape("conv3d's joined input", input, [batch, ...sides, 'channels']);
  checkShape("conv3d's filter", filter, [taps, taps, taps, tf.util.sum(widths), 'out']);
  if (bias) checkShape("conv3d's bias", bias, [channelsOf(filter)]);
  if (residual) checkShape("conv3d's residual", residual, [batch, ...size, channelsOf(filter)]);

  return withGradient('conv3d', [filter, bias, residual, ...inputs], () => {
    const value = convolve({ inputs, filter, padding, bias, residual, relu }) as tf.Tensor5D;
    return {
      value,
      saved: [filter, ...inputs, ...(relu ? [value] : [])],
      backward(outputGradient, [filter, ...inputs]) {
        const dy = relu ? gate(outputGradient, inputs.pop()!) : outputGradient;
        return [
          () => convolveFilterGradient({ inputs, dy, padding, taps }),
          () => tf.sum(asRows(dy), 0),
          () => dy,
          ...widths.map(
            (channels, i) => () =>
              convolveInputGradient({
                dy,
                filter,
                padding,
                firstChannel: tf.util.sum(widths.slice(0, i)),
                channels,
              }),
          ),
        ];
      },
    };
  });
}

/** A transposed convolution that doubles each side, with a filter of [2, 2, 2, out, in]. */
export function upConv3d(
  x: tf.Tensor,
  filter: tf.Tensor,
  options: Pick<Conv3dOptions, 'bias'> = {},
): tf.Tensor5D {
  checkFusedOptions(options);
  const { bias } = options;
  checkVolumes("upConv3d's input", x);
  checkShape("upConv3d's filter", filter, [2, 2, 2, 'out', channelsOf(x)]);
  if (bias) checkShape("upConv3d's bias", bias, [filter.shape[3]!]);
  return withGradient('upConv3d', [x, filter, bias], () => ({
    value: upConvolve({ x, filter, bias }) as tf.Tensor5D,
    saved: [x, filter],
    backward: (dy, [x, filter]) => [
      () => upConvolveInputGradient({ dy, filter }),
      () => upConvolveFilterGradient({ x, dy }),
      () => tf.sum(asRows(dy), 0),
    ],
  }));
}

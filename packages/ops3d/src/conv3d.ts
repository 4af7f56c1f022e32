import * as tf from '@tensorflow/tfjs-core';
import { convolve, convolveFilterGradient, convolveInputGradient } from './kernels/convolve.js';
import { gate } from './kernels/formula.js';
import { asRows } from './kernels/product.js';
import { upConvolve, upConvolveFilterGradient, upConvolveInputGradient } from './kernels/up-convolve.js';
import { channelsOf, checkShape, checkVolumes } from './shapes.js';
import { withGradient } from './tape.js';

export interface Conv3dOptions {
  readonly bias?: tf.Tensor;
  readonly relu?: boolean;
  /** `same` (the default) pads with zeros; `valid` gives sides shorter by 2. */
  readonly padding?: 'same' | 'valid';
}

/**
 * A 3×3×3 convolution of [batch, z, y, x, channels] with a filter of [3, 3, 3, in, out].
 * Several inputs are joined along their channels, without a copy on a backend that fuses it.
 */
export function conv3d(
  x: tf.Tensor | readonly tf.Tensor[],
  filter: tf.Tensor,
  { bias, relu, padding = 'same' }: Conv3dOptions = {},
): tf.Tensor5D {
  const inputs = [x].flat();
  const pad = padding === 'same' ? 1 : 0;
  const widths = inputs.map(channelsOf);
  checkVolumes("conv3d's input", inputs[0], 3 - 2 * pad);
  for (const input of inputs)
    checkShape("conv3d's joined input", input, [...inputs[0].shape.slice(0, 4), 'channels']);
  checkShape("conv3d's filter", filter, [3, 3, 3, tf.util.sum(widths), 'out']);
  checkShape("conv3d's bias", bias, [channelsOf(filter)]);

  return withGradient('conv3d', [filter, bias, ...inputs], () => {
    const value = convolve({ inputs, filter, pad, bias, relu }) as tf.Tensor5D;
    return {
      value,
      saved: [filter, ...inputs, ...(relu ? [value] : [])],
      backward(outputGradient, [filter, ...inputs]) {
        const dy = relu ? gate(outputGradient, inputs.pop()!) : outputGradient;
        return [
          () => convolveFilterGradient({ inputs, dy, pad }),
          () => tf.sum(asRows(dy), 0),
          ...widths.map(
            (channels, i) => () =>
              convolveInputGradient({
                dy,
                filter,
                pad,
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
  { bias }: Pick<Conv3dOptions, 'bias'> = {},
): tf.Tensor5D {
  checkVolumes("upConv3d's input", x);
  checkShape("upConv3d's filter", filter, [2, 2, 2, 'out', channelsOf(x)]);
  checkShape("upConv3d's bias", bias, [filter.shape[3]!]);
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

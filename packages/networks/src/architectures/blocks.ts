// What SCONet and the networks of its paper's comparison share.
import { add, relu } from '../layers/activation.js';
import { conv, dense } from '../layers/convolution.js';
import { groupNorm } from '../layers/norms.js';
import { concat, maxPool, upsample } from '../layers/resizing.js';
import { type Value, type Zyx, channelsOf } from '../value.js';
import { type Initialiser, pytorchUniform } from '../weights.js';

/** The size of a `groupNormUNet`. */
export interface GroupNormUNetOptions {
  /** Channels at the finest level. They double at each one after it. */
  readonly width: number;
  readonly levels: number;
  readonly outputChannels: number;
  /** Processes each slice along z separately, as a 2D U-Net does. */
  readonly bySlice?: boolean;
  /** Whether a group norm is applied to the input, before the first convolution. */
  readonly normalisesInput: boolean;
}

/** The U-Net of Wolny et al., eLife 9:e57613 (2020). A unit is a group norm, a convolution and a ReLU. */
export function groupNormUNet(input: Value, options: GroupNormUNetOptions): Value {
  const { width, levels, outputChannels, bySlice, normalisesInput } = options;
  const [kernel, block]: Zyx[] = [
    [bySlice ? 1 : 3, 3, 3],
    [bySlice ? 1 : 2, 2, 2],
  ];
  function unit(x: Value, name: string, channels: number): Value {
    const normalised = x === input && !normalisesInput ? x : groupNorm(x, `unet.${name}`, { bySlice });
    return relu(conv(normalised, `unet.${name}`, channels, { kernel, bias: false }));
  }
  function descend(x: Value, level: number): Value {
    const channels = width * 2 ** level;
    const skip = unit(
      unit(x, `down${level}.a`, Math.max(channelsOf(x), channels >> 1)),
      `down${level}.b`,
      channels,
    );
    if (level === levels - 1) return skip;
    const joined = concat(skip, upsample(descend(maxPool(skip, block), level + 1), block));
    return unit(unit(joined, `up${level}.a`, channels), `up${level}.b`, channels);
  }
  return dense(descend(input, 0), 'unet.output', outputChannels);
}

/** A residual block of two dense layers, each after a ReLU. */
export function denseBlock(x: Value, name: string, width: number): Value {
  const branch = dense(relu(dense(relu(x), `${name}.a`, width)), `${name}.b`, width);
  return add(branch, channelsOf(x) === width ? x : dense(x, `${name}.shortcut`, width, { bias: false }));
}

/** PyTorch's default, but the second matrix of each `denseBlock` starts at zero. */
export const denseBlockInit: Initialiser = (weight) =>
  weight.name.endsWith('.b.weight') ? 0 : pytorchUniform(weight);

/**
 * The decoder of Peng et al.'s convolutional occupancy networks (ECCV 2020): five `denseBlock`s. Before each
 * block, `latent(name)` is added: the latent features, projected by a layer of that name.
 */
export function occupancyDecoder(latent: (name: string) => Value, classes: number): Value {
  let x: Value | undefined;
  for (let block = 0; block < 5; block++) {
    const share = latent(`decoder.latent${block}`);
    x = denseBlock(x ? add(share, x) : share, `decoder.block${block}`, channelsOf(share));
  }
  return dense(relu(x!), 'decoder.output', classes);
}

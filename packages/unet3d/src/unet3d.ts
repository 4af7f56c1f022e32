import { type ModelFile, type Weights, decodeModel } from '@tomokit/model-file';
import { checkModel } from '@tomokit/model-file/internal';
import * as nn from '@tomokit/networks';
import { type Random, TomokitError } from '@tomokit/volume';
import { type UNetConfig, parseUNetConfig } from './config.js';

/** A convolution, a batch norm with Keras's ε, and a ReLU. */
const unit = (x: nn.Value, name: string, channels: number): nn.Value =>
  nn.relu(nn.batchNorm(nn.conv(x, name, channels), name, { epsilon: 1e-3 }));

/** Describes the layers of the U-Net of Assis et al., with input `image` and output `logits`. */
export function describeUNet(config: UNetConfig): nn.Description {
  const architecture = { kind: 'unet3d', ...parseUNetConfig(config) };
  const { inputChannels, classes, baseWidth, levels } = architecture;
  function descend(x: nn.Value, level: number): nn.Value {
    const width = baseWidth * 2 ** level;
    const skip = unit(unit(x, `down${level}.a`, width), `down${level}.b`, 2 * width);
    if (level === levels - 1) return skip;
    const raised = nn.upConv(descend(nn.maxPool(skip), level + 1), `up${level}`, 4 * width);
    return unit(unit(nn.concat(raised, skip), `up${level}.a`, 2 * width), `up${level}.b`, 2 * width);
  }
  return nn.describeNetwork(
    { image: inputChannels },
    ({ image }) => nn.dense(descend(image, 0), 'head', classes),
    {
      architecture,
      init: nn.glorotUniform,
      suffixes: { weight: 'filter' },
      pads: true,
    },
  );
}

/** The shape of each weight by name. A unit, such as `down0.a`, is a convolution, a batch norm and a ReLU. */
export const unetWeightShapes = (config: UNetConfig): Record<string, number[]> =>
  nn.weightShapes(describeUNet(config));

/** The trainable parameters as Keras counts them: all but the running statistics. */
export const countUNetParameters = (config: UNetConfig): number => nn.countParameters(describeUNet(config));

/** The options of `initUNetWeights`. */
export interface UNetInitOptions {
  /** The probability that the untrained network starts from, which helps with rare classes. Default 0.5. */
  readonly outputPrior?: number;
}

/** Fresh weights as Keras makes them: Glorot-uniform filters and zero biases. */
export function initUNetWeights(config: UNetConfig, random: Random, options: UNetInitOptions = {}): Weights {
  const { outputPrior = 0.5 } = options;
  if (!(outputPrior > 0 && outputPrior < 1)) {
    throw new TomokitError('bad-argument', `outputPrior must lie between 0 and 1, not ${outputPrior}`);
  }
  const weights = nn.initWeights(describeUNet(config), random);
  weights['head.bias'].data.fill(Math.log(outputPrior / (1 - outputPrior)));
  return weights;
}

/**
 * A 3D U-Net on the active backend. It takes [batch, z, y, x, channels] of any size, and zero-pads internally
 * to a size that the poolings divide. The caller disposes what its methods return.
 */
export class UNet3d extends nn.Network {
  readonly config: UNetConfig;

  constructor(config: UNetConfig, weights: Weights, options?: nn.NetworkOptions) {
    super(describeUNet(config), weights, options);
    this.config = parseUNetConfig(config);
  }
}

/** The U-Net of a model, or of a model file's bytes. Its `architecture` holds the `UNetConfig`. */
export function loadUNet(model: ModelFile | Uint8Array, options?: nn.NetworkOptions): UNet3d {
  if (!(model instanceof Uint8Array)) checkModel(model);
  const { metadata, weights } = model instanceof Uint8Array ? decodeModel(model) : model;
  return new UNet3d(parseUNetConfig(metadata.architecture), weights, options);
}

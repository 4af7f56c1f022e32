import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { parseSettings } from '@tomokit/model-file/internal';
import { checkTensor } from '@tomokit/ops3d/internal';
import type { Random } from '@tomokit/volume';
import { z } from 'zod';
import { type Description, describeNetwork, initWeights } from '../description.js';
import { add, relu } from '../layers/activation.js';
import { dense } from '../layers/convolution.js';
import { rowsOf, sample } from '../layers/points.js';
import { NetworkBase } from '../network.js';
import { residualInit, residualLevels } from './residual-unet.js';

/** The implicit U-Net's size. */
export interface ImplicitUNetConfig {
  readonly kind: 'implicit-unet';
  /** Channels at the finest level. They double at each of the next two levels, and no further. */
  readonly width: number;
  readonly levels: number;
  /** The background included. */
  readonly classes: number;
}

/** The implicit U-Net's input channels: a cell's 2×2×2 intensities (x fastest), then its x and y. */
export const cellChannels = 10;

const schema = z.strictObject({
  kind: z.literal('implicit-unet'),
  width: z.int().min(1).max(256),
  levels: z.int().min(1).max(6),
  classes: z.int().min(2).max(255),
});

/** Checks settings that came from a file or a user. */
export function parseImplicitUNetConfig(value: unknown): ImplicitUNetConfig {
  return parseSettings(schema, value, "the network's architecture");
}

/** Describes the implicit U-Net: `cells` to `features`; those, `image` and `queries` to `logits`. */
export function describeImplicitUNet(config: ImplicitUNetConfig): Description {
  const architecture = parseImplicitUNetConfig(config);
  const { width, levels, classes } = architecture;
  const size = {
    features: Array.from({ length: levels }, (_, level) => width * 2 ** Math.min(level, 2)),
    pools: Array.from({ length: levels - 1 }, () => [2, 2, 2] as const),
  };
  return describeNetwork(
    { cells: cellChannels, image: 1, queries: { points: 3 } },
    ({ cells, image, queries }) => {
      const features = residualLevels(cells, size);
      const hidden = add(
        dense(sample(features, rowsOf(queries, 2)), 'decoder.features', 2 * width),
        dense(sample(image, rowsOf(queries)), 'decoder.intensity', 2 * width, { bias: false }),
      );
      return { features, logits: dense(relu(hidden), 'decoder.output', classes) };
    },
    {
      architecture,
      suffixes: { filter: 'weight' },
      init: residualInit,
      // Seeds and checkpoints rely on this order: level by level, then the decoder.
      rank: (name) => Number(/\d+/.exec(name) ?? levels + Number(name.includes('intensity'))),
    },
  );
}

/** Fresh weights with PyTorch's default ranges, and biases of 0. */
export function initImplicitUNetWeights(config: ImplicitUNetConfig, random: Random): Weights {
  return initWeights(describeImplicitUNet(config), random);
}

/**
 * An occupancy network like SCONet that encodes intensities instead of contour points. A residual U-Net runs on
 * cells of 2×2×2 voxels, and a small decoder gives the class at any position from its features and the intensity
 * there. Norms lie only between levels, where they cost little. You dispose what its methods return.
 */
export class ImplicitUNet extends NetworkBase {
  readonly config: ImplicitUNetConfig;

  constructor(config: ImplicitUNetConfig, weights: Weights) {
    super(describeImplicitUNet(config), weights);
    this.config = parseImplicitUNetConfig(config);
  }

  /** Encodes cells of [z, y, x, `cellChannels`] as [z, y, x, width]. The poolings must divide the sides. */
  encode(cells: tf.Tensor4D): tf.Tensor4D {
    checkTensor('the cells', cells);
    const encode = () => this.run({ cells: tf.expandDims(cells) }, ['features'], { training: true })[0];
    return tf.tidy(() => tf.squeeze(encode(), [0]));
  }

  /** The logits, as [queries, classes], at x, y, z triples of continuous indices into `image`, of [z, y, x, 1]. */
  decode(features: tf.Tensor4D, image: tf.Tensor4D, indices: Float32Array): tf.Tensor2D {
    return tf.tidy(() => {
      const inputs = { features: tf.expandDims(features), image: tf.expandDims(image), queries: indices };
      return this.run(inputs, ['logits'], { training: true })[0] as tf.Tensor2D;
    });
  }
}

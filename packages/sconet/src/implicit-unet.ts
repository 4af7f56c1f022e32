import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { parseSettings } from '@tomokit/model-file/internal';
import { conv3d, maxPool3d, sampleTrilinear, upsample3d } from '@tomokit/ops3d';
import { checkTensor } from '@tomokit/ops3d/internal';
import { type Random, drawUniform } from '@tomokit/volume';
import { checkRandom } from '@tomokit/volume/internal';
import { z } from 'zod';
import { countPositions } from './grid.js';
import { dense } from './layers.js';
import { Network } from './network.js';
import { normalise } from './unet.js';

/** The implicit U-Net's size. */
export interface ImplicitUNetConfig {
  readonly kind: 'implicit-unet';
  /** Channels at the finest level. They double at the next two, and then stay. */
  readonly width: number;
  readonly levels: number;
  /** The background included. */
  readonly classes: number;
}

/** A cell's 2×2×2 intensities, x fastest, and then its x and y. */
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

export function implicitUNetShapes(config: ImplicitUNetConfig): Record<string, number[]> {
  const { width, levels, classes } = parseImplicitUNetConfig(config);
  const widthAt = (level: number): number => (level < 0 ? cellChannels : width * 2 ** Math.min(level, 2));
  const shapes: Record<string, number[]> = {};
  function add(name: string, ...shape: number[]): void {
    shapes[`${name}.weight`] = shape;
    shapes[`${name}.bias`] = shape.slice(-1);
  }
  function addNorm(name: string, channels: number): void {
    for (const part of ['scale', 'offset']) shapes[`${name}.${part}`] = [channels];
  }
  for (let level = 0; level < levels; level++) {
    const channels = widthAt(level);
    add(`down${level}.a`, 3, 3, 3, widthAt(level - 1), channels);
    add(`down${level}.b`, 3, 3, 3, channels, channels);
    if (level < levels - 1) {
      addNorm(`pool${level}`, channels);
      addNorm(`lift${level}`, widthAt(level + 1));
      add(`lift${level}`, widthAt(level + 1), channels);
    }
    add(`up${level}`, 3, 3, 3, channels, channels);
  }
  add('decoder.features', width, 2 * width);
  add('decoder.output', 2 * width, classes);
  return { ...shapes, 'decoder.intensity.weight': [1, 2 * width] };
}

/** Fresh weights with PyTorch's default ranges, and no bias. */
export function initImplicitUNetWeights(config: ImplicitUNetConfig, random: Random): Weights {
  checkRandom(random);
  const entries = Object.entries(implicitUNetShapes(config)).map(([name, shape]) => {
    const data = new Float32Array(tf.util.sizeFromShape(shape));
    const limit = Math.sqrt(shape.at(-1)! / data.length);
    if (shape.length > 1) for (let i = 0; i < data.length; i++) data[i] = drawUniform(random, -limit, limit);
    if (name.endsWith('.scale')) data.fill(1);
    return [name, { shape, data }] as const;
  });
  return Object.fromEntries(entries);
}

/**
 * An occupancy network like SCONet that encodes intensities instead of contour points. A residual U-Net runs on
 * cells of 2×2×2 voxels, and a small decoder gives the class at any position from its features and the intensity
 * there. Norms lie only between levels, where they cost little. You dispose what its methods return.
 */
export class ImplicitUNet extends Network {
  readonly config: ImplicitUNetConfig;

  constructor(config: ImplicitUNetConfig, weights: Weights) {
    super(weights, implicitUNetShapes(config));
    this.config = parseImplicitUNetConfig(config);
  }

  /** From cells of [z, y, x, `cellChannels`], with sides that the poolings divide, to [z, y, x, width]. */
  encode(cells: tf.Tensor4D): tf.Tensor4D {
    checkTensor('the cells', cells);
    const { variables, config } = this;
    const convolve = (x: tf.Tensor, name: string, residual?: tf.Tensor): tf.Tensor5D =>
      conv3d(x, variables[`${name}.weight`], { bias: variables[`${name}.bias`], residual, relu: true });
    function descend(input: tf.Tensor, level: number): tf.Tensor5D {
      const entered = convolve(input, `down${level}.a`);
      let x = convolve(entered, `down${level}.b`, entered);
      if (level < config.levels - 1) {
        const coarse = descend(normalise(maxPool3d(x), variables, `pool${level}`), level + 1);
        const lift = `lift${level}`;
        x = tf.add(x, upsample3d(dense(normalise(coarse, variables, lift), variables, lift)));
      }
      return convolve(x, `up${level}`, x);
    }
    return tf.tidy(() => tf.squeeze(descend(tf.expandDims(cells), 0), [0]));
  }

  /** The logits, as [queries, classes], at x, y, z triples of continuous indices into `image`, of [z, y, x, 1]. */
  decode(features: tf.Tensor4D, image: tf.Tensor4D, indices: Float32Array): tf.Tensor2D {
    const { variables } = this;
    const read = (grid: tf.Tensor, at: Float32Array): tf.Tensor2D =>
      sampleTrilinear(grid, tf.tensor2d(at, [countPositions(at), 3]), { outside: 'clamp' });
    const inCells = indices.map((index) => (index - 0.5) / 2);
    return tf.tidy(() => {
      const residual = dense(read(image, indices), variables, 'decoder.intensity');
      const hidden = dense(read(features, inCells), variables, 'decoder.features', { residual });
      return dense(hidden, variables, 'decoder.output', { reluInput: true });
    });
  }
}

import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { parseSettings } from '@tomokit/model-file/internal';
import { sampleTrilinear } from '@tomokit/ops3d';
import { checkTensor } from '@tomokit/ops3d/internal';
import { type Random, TomokitError, type Vec3 } from '@tomokit/volume';
import { z } from 'zod';
import { type Description, describeNetwork, initWeights } from '../description.js';
import { countPositions } from '../layers/points.js';
import { NetworkBase } from '../network.js';
import { denseBlockInit, groupNormUNet } from './blocks.js';
import type { ImplicitUNetConfig } from './implicit-unet.js';
import { impulse } from './impulse.js';
import { describeSwinUNetr } from './swin-unetr.js';

/** A baseline's kind and size. */
export interface BaselineConfig {
  readonly kind: 'unet-2d' | 'unet-3d' | 'impulse' | 'swin-unetr-v2';
  /** Channels at the finest level; they double at each one after it. The paper's sizes are 32, 32, 64 and 24. */
  readonly width: number;
  /** The paper has 4. */
  readonly levels: number;
  /** The background included. */
  readonly classes: number;
  /** Input channels of the network that `describeBaseline` describes; ImPulSe ignores it. Default 1. */
  readonly inputChannels?: number;
}

/** A U-Net's norms are per sample, so it can run a few samples at a time, to keep each operation small. */
const voxelsAtOnce = 2 ** 17;

const training = { training: true };
const stageNames = (levels: number): string[] =>
  Array.from({ length: levels }, (_, level) => `stage${level}`);

const schema = z
  .strictObject({
    kind: z.enum(['unet-2d', 'unet-3d', 'impulse', 'swin-unetr-v2']),
    width: z.int().min(1),
    levels: z.int().min(1).max(6),
    classes: z.int().min(2).max(256),
    inputChannels: z.int().min(1).max(1024).optional(),
  })
  .refine(({ width, levels }) => width * 2 ** (levels - 1) <= 1024, 'a level would have over 1024 channels');

/** Checks settings that came from a file or a user. */
export function parseBaselineConfig(value: unknown): BaselineConfig {
  return parseSettings(schema, value, "the network's architecture");
}

/**
 * Describes a baseline network, from `image` to `logits`. ImPulSe also takes `queries`, which are continuous
 * x, y, z voxel indices.
 */
export function describeBaseline(config: BaselineConfig): Description {
  const architecture = parseBaselineConfig(config);
  const { kind, width, levels, classes } = architecture;
  if (kind === 'swin-unetr-v2') return describeSwinUNetr({ ...architecture, kind });
  const options = { architecture, init: denseBlockInit };
  if (kind === 'impulse')
    return describeNetwork(
      { image: 1, queries: { points: 3 } },
      (inputs) => impulse(inputs, architecture),
      options,
    );
  // A norm on the input would lose the Hounsfield scale, and blow up the noise of an empty patch.
  const sizes = {
    width,
    levels,
    outputChannels: classes,
    bySlice: kind === 'unet-2d',
    normalisesInput: false,
  };
  return describeNetwork(
    { image: architecture.inputChannels ?? 1 },
    ({ image }) => groupNormUNet(image, sizes),
    options,
  );
}

/** Fresh weights with PyTorch's default ranges. */
export function initBaselineWeights(config: BaselineConfig, random: Random): Weights {
  return initWeights(describeBaseline(config), random);
}

/** The number that each side of a patch must be a multiple of, for the network's poolings. */
export const patchMultiple = ({ kind, levels }: { kind: string; levels: number }): number =>
  2 ** (kind.startsWith('unet') ? levels - 1 : kind === 'swin-unetr-v2' ? levels + 1 : levels);

/** Throws unless the network's poolings divide a patch of these sides along x, y and z. */
export function checkPatchSize({ kind, levels }: BaselineConfig | ImplicitUNetConfig, size: Vec3): void {
  const multiple = patchMultiple({ kind, levels });
  if (size.slice(0, kind === 'unet-2d' ? 2 : 3).every((side) => side % multiple === 0)) return;
  throw new TomokitError(
    'bad-argument',
    `${kind} with ${levels} levels needs a patch whose sides are multiples of ${multiple}, not ${size.join('×')}`,
  );
}

/**
 * A network that SCONet's paper compares it with. It sees voxels instead of points.
 * You dispose the tensors that its methods return. Gradients flow through both.
 */
export class Baseline extends NetworkBase {
  readonly config: BaselineConfig;

  constructor(config: BaselineConfig, weights: Weights) {
    super(describeBaseline(config), weights);
    this.config = parseBaselineConfig(config);
  }

  /** Encodes patches of [batch, z, y, x, 1]: one grid of logits, or for ImPulSe features for each level. */
  encode(patches: tf.Tensor5D): tf.Tensor5D[] {
    checkTensor('the patches', patches);
    const { config } = this;
    const { kind, levels } = config;
    const [batch, nz, ny, nx] = patches.shape;
    checkPatchSize(config, [nx, ny, nz]);
    return tf.tidy(() => {
      if (kind === 'impulse')
        return this.run({ image: patches }, stageNames(levels), training) as tf.Tensor5D[];
      const depth = kind === 'unet-2d' ? 1 : nz;
      const samples = tf.reshape<tf.Rank.R2>(patches, [-1, depth * ny * nx]);
      const [count, voxels] = samples.shape;
      const atOnce = Math.ceil(voxelsAtOnce / voxels);
      const logits = Array.from({ length: Math.ceil(count / atOnce) }, (_, i) =>
        tf.tidy(() => {
          const part = tf.slice(samples, i * atOnce, Math.min(atOnce, count - i * atOnce));
          const image = tf.reshape(part, [-1, depth, ny, nx, 1]);
          return tf.reshape(this.run({ image }, ['logits'], training)[0], [-1]);
        }),
      );
      return [tf.reshape<tf.Rank.R5>(tf.concat(logits), [batch, nz, ny, nx, -1])];
    });
  }

  /** The logits at x, y, z triples of continuous voxel indices, from the encoding of one patch: [queries, classes]. */
  decode(encoded: readonly tf.Tensor5D[], indices: Float32Array): tf.Tensor2D {
    const count = countPositions(indices);
    const { kind, levels } = this.config;
    if (kind === 'impulse') {
      const stages = Object.fromEntries(stageNames(levels).map((name, level) => [name, encoded[level]]));
      return this.run({ ...stages, queries: indices }, ['logits'], training)[0] as tf.Tensor2D;
    }
    return tf.tidy(() =>
      sampleTrilinear(tf.squeeze(encoded[0], [0]), tf.tensor2d(indices, [count, 3]), { outside: 'clamp' }),
    );
  }
}

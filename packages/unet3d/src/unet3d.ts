/// <reference lib="esnext.disposable" preserve="true" />
import * as tf from '@tensorflow/tfjs-core';
import { type ModelFile, type Weights, decodeModel } from '@tomokit/model-file';
import { checkModel, checkNotDisposed, checkWeights } from '@tomokit/model-file/internal';
import { createVariables, readVariables } from '@tomokit/ops3d';
import { checkTensor } from '@tomokit/ops3d/internal';
import { TomokitError } from '@tomokit/volume';
import { type UNetConfig, parseUNetConfig } from './config.js';
import { type FoldedWeights, foldWeights, predictionPass } from './prediction-pass.js';
import { cropTo, padToMultiple, regionOf, sidesOf } from './region.js';
import { trainingPass } from './training-pass.js';
import { isRunningStatistic, unetWeightShapes } from './weights.js';

/** The options of `UNet3d` and `loadUNet`. */
export interface UNetOptions {
  /** The share of a running statistic that a training step keeps. Default 0.99; short runs want about 0.9. */
  readonly momentum?: number;
}

/** The options of `predict`. */
export interface PredictOptions {
  /** Voxels to leave off each of the six faces. They are not computed. Default 0. */
  readonly marginVoxels?: number;
}

const isBiasBeforeNorm = (name: string) => /\.[ab]\.bias$/.test(name);

/**
 * A 3D U-Net on the active backend. It takes [batch, z, y, x, channels] with any sides: those that the
 * poolings do not divide are padded with zeros inside. The caller disposes what its methods return.
 */
export class UNet3d {
  readonly config: UNetConfig;
  /** Every weight by name. */
  readonly variables: Record<string, tf.Variable>;
  /** What an optimiser should move. It leaves out the biases before batch norm, whose gradient is always 0. */
  readonly trainable: tf.Variable[];
  private readonly momentum: number;
  private folded?: FoldedWeights;
  private foldedFrom: object[] = [];

  constructor(config: UNetConfig, weights: Weights, { momentum = 0.99 }: UNetOptions = {}) {
    if (!(momentum >= 0 && momentum <= 1)) {
      throw new TomokitError('bad-argument', `momentum must lie between 0 and 1, not ${momentum}`);
    }
    this.config = parseUNetConfig(config);
    checkWeights(weights, unetWeightShapes(config));
    this.momentum = momentum;
    this.variables = createVariables(weights);
    this.trainable = Object.entries(this.variables)
      .filter(([name]) => !isRunningStatistic(name) && !isBiasBeforeNorm(name))
      .map(([, variable]) => variable);
  }

  /** For training: the logits from the batch's own statistics. Updates the running statistics. */
  forward(x: tf.Tensor): tf.Tensor5D {
    const { momentum, config } = this;
    return tf.tidy(() => {
      const logits = trainingPass(this.padded(x), this.variables, { levels: config.levels, momentum });
      return cropTo(logits, regionOf(sidesOf(logits)), regionOf(sidesOf(x))) as tf.Tensor5D;
    });
  }

  /** For inference: the logits from the running statistics. With a margin, the centre of that same output. */
  predict(x: tf.Tensor, { marginVoxels = 0 }: PredictOptions = {}): tf.Tensor5D {
    return tf.tidy(() => {
      const input = this.padded(x);
      const sides = sidesOf(x);
      if (!Number.isInteger(marginVoxels) || marginVoxels < 0 || 2 * marginVoxels >= Math.min(...sides)) {
        throw new TomokitError(
          'bad-argument',
          `marginVoxels must be a whole number under half of each side (${sides.join('×')}), not ${marginVoxels}`,
        );
      }
      const kept = regionOf(sides, marginVoxels);
      return predictionPass(input, this.foldedWeights(), kept) as tf.Tensor5D;
    });
  }

  /** A copy of the present weights, running statistics included. */
  readWeights(): Promise<Weights> {
    return readVariables(this.variables);
  }

  /** Frees the weights. */
  dispose(): void {
    tf.dispose([this.variables, this.folded]);
  }

  /** Lets `using` dispose it. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  private padded(x: tf.Tensor): tf.Tensor {
    const { inputChannels, levels } = this.config;
    checkNotDisposed(this.trainable, 'the network');
    checkTensor("the U-Net's input", x);
    if (x.rank !== 5 || x.shape[4] !== inputChannels) {
      throw new TomokitError(
        'bad-argument',
        `the U-Net takes [batch, z, y, x, ${inputChannels}], not [${x.shape.join(', ')}]`,
      );
    }
    return padToMultiple(x, 2 ** (levels - 1));
  }

  /** Folds again only after a variable was assigned, so that a backend can reuse its work on each filter. */
  private foldedWeights(): FoldedWeights {
    const sources = Object.values(this.variables).map(({ dataId }) => dataId);
    if (!this.folded || sources.some((dataId, i) => dataId !== this.foldedFrom[i])) {
      tf.dispose(this.folded);
      this.folded = foldWeights(this.variables, this.config.levels);
      tf.tensor_util.getTensorsInContainer(this.folded).forEach(tf.keep);
      this.foldedFrom = sources;
    }
    return this.folded;
  }
}

/** The U-Net of a model, or of a model file's bytes. Its `architecture` holds the `UNetConfig`. */
export function loadUNet(model: ModelFile | Uint8Array, options?: UNetOptions): UNet3d {
  if (!(model instanceof Uint8Array)) checkModel(model);
  const { metadata, weights } = model instanceof Uint8Array ? decodeModel(model) : model;
  return new UNet3d(parseUNetConfig(metadata.architecture), weights, options);
}

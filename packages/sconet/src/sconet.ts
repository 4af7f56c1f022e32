import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import {
  type Grouping,
  decodeGrids,
  groupPoints,
  preferredBatchSize,
  sampleTrilinear,
  scatterMax,
  scatterMean,
} from '@tomokit/ops3d';
import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { type SconetConfig, parseSconetConfig } from './config.js';
import { cellsOf, countPositions, readingIndices } from './grid.js';
import { decoderLayers, latentShare, occupancyDecoder, pointNet } from './layers.js';
import { Network } from './network.js';
import { blockCount, levelCount, sconetWeightShapes } from './parameters.js';
import { unet } from './unet.js';

/** SCONet's input. */
export interface PointCloud {
  /** x, y, z of each point. Beyond ±`gridSpan` / 2, a point counts for the nearest cell. */
  readonly positions: Float32Array;
  /** `descriptorSize` values for each point. */
  readonly descriptors: Float32Array;
}

/** A latent grid, or what `tabulate` made of it. */
export type Latent = tf.Tensor4D | tf.Tensor4D[];

const leastChunkQueries = 16_384;

/**
 * Encodes a point cloud into a latent grid, and decodes class logits anywhere in it.
 * You dispose the tensors that its methods return. Gradients flow through all but `predict`.
 */
export class Sconet extends Network {
  readonly config: SconetConfig;

  constructor(config: SconetConfig, weights: Weights) {
    super(weights, sconetWeightShapes(config));
    this.config = parseSconetConfig(config);
  }

  /** What the point encoder makes of the positions alone: [points, width]. */
  pointFeatures(positions: Float32Array): tf.Tensor2D {
    return this.encodePoints(positions, this.group(positions));
  }

  /** The latent grid: [z, y, x, width]. */
  encode(cloud: PointCloud): tf.Tensor4D {
    if (!cloud?.descriptors) throw wrongArgument(cloud, 'the cloud', '{ positions, descriptors }');
    const { positions, descriptors } = cloud;
    const { gridSize: side, width, descriptorSize, pooling } = this.config;
    const count = countPositions(positions);
    if (descriptors.length !== count * descriptorSize) {
      throw new TomokitError(
        'bad-argument',
        `${count} points need ${descriptorSize} descriptor values each, not ${descriptors.length} in all`,
      );
    }
    const cells = this.group(positions);
    const pool = pooling === 'mean' ? scatterMean : scatterMax;
    return tf.tidy(() => {
      const grid = tf.tidy(() => {
        const learned = pool(this.encodePoints(positions, cells), cells);
        const given = pool(tf.tensor2d(descriptors, [count, descriptorSize]), cells);
        return tf.reshape<tf.Rank.R5>(tf.concat([learned, given], 1), [1, side, side, side, -1]);
      });
      return tf.reshape<tf.Rank.R4>(unet(grid, this.variables, levelCount), [side, side, side, width]);
    });
  }

  /** The latent grid, interpolated at x, y, z triples: [queries, width]. */
  queryFeatures(latent: tf.Tensor4D, queries: Float32Array): tf.Tensor2D {
    return tf.tidy(() => sampleTrilinear(latent, this.indicesOf(queries), { outside: 'clamp' }));
  }

  /**
   * Five grids that stand in for a latent grid. The decoder's linear maps commute with interpolation, so
   * applying them beforehand saves a third of its work where queries far outnumber cells.
   */
  tabulate(latent: tf.Tensor4D): tf.Tensor4D[] {
    return Array.from({ length: blockCount }, (_, block) => latentShare(latent, this.variables, block));
  }

  /** The logits at x, y, z triples: [queries, classes]. */
  decode(latent: Latent, queries: Float32Array): tf.Tensor2D {
    const { variables } = this;
    return tf.tidy(() =>
      Array.isArray(latent)
        ? decodeGrids({ grids: latent, positions: this.indicesOf(queries), layers: decoderLayers(variables) })
        : occupancyDecoder(this.queryFeatures(latent, queries), variables),
    ) as tf.Tensor2D;
  }

  /** The values of `decode` for any number of queries, computed in chunks of constant memory. */
  async predict(latent: Latent, queries: Float32Array): Promise<Float32Array> {
    const { classes, width } = this.config;
    const queriesPerChunk = Math.max(leastChunkQueries, preferredBatchSize(width));
    const count = countPositions(queries);
    const logits = new Float32Array(count * classes);
    for (let first = 0; first < count; first += queriesPerChunk) {
      const chunk = this.decode(latent, queries.subarray(3 * first, 3 * (first + queriesPerChunk)));
      try {
        logits.set(await chunk.data(), first * classes);
      } finally {
        chunk.dispose();
      }
    }
    return logits;
  }

  private indicesOf(queries: Float32Array): tf.Tensor2D {
    return tf.tensor2d(readingIndices(queries, this.config.gridSize), [countPositions(queries), 3]);
  }

  private group(positions: Float32Array): Grouping {
    return groupPoints(cellsOf(positions, this.config.gridSize), this.config.gridSize ** 3);
  }

  private encodePoints(positions: Float32Array, cells: Grouping): tf.Tensor2D {
    return tf.tidy(() => pointNet(tf.tensor2d(positions, [positions.length / 3, 3]), this.variables, cells));
  }
}

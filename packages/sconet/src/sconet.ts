import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { NetworkBase } from '@tomokit/networks';
import { countPositions } from '@tomokit/networks/internal';
import { preferredBatchSize } from '@tomokit/ops3d';
import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { type SconetConfig, parseSconetConfig } from './config.js';
import { describeSconet } from './description.js';

/** SCONet's input. */
export interface PointCloud {
  /** x, y, z of each point. Beyond ±`gridSpan` / 2, a point counts for the nearest cell. */
  readonly positions: Float32Array;
  /** `descriptorSize` values for each point. */
  readonly descriptors: Float32Array;
}

/** A latent grid, or the five grids that `tabulate` precomputes from it. */
export type Latent = tf.Tensor4D | tf.Tensor4D[];

const leastChunkQueries = 16_384;
const tableNames = [0, 1, 2, 3, 4].map((block) => `table${block}`);

/**
 * Encodes a point cloud into a latent grid, and decodes class logits anywhere in it.
 * You dispose the tensors that its methods return. Gradients flow through all but `predict`.
 */
export class Sconet extends NetworkBase {
  readonly config: SconetConfig;

  constructor(config: SconetConfig, weights: Weights) {
    super(describeSconet(config), weights);
    this.config = parseSconetConfig(config);
  }

  /** The point encoder's features, which depend only on the positions: [points, width]. */
  pointFeatures(positions: Float32Array): tf.Tensor2D {
    return this.compute({ positions }, ['pointFeatures'])[0] as tf.Tensor2D;
  }

  /** Encodes a point cloud into a latent grid: [z, y, x, width]. */
  encode(cloud: PointCloud): tf.Tensor4D {
    if (!cloud?.descriptors) throw wrongArgument(cloud, 'the cloud', '{ positions, descriptors }');
    const { positions, descriptors } = cloud;
    const { descriptorSize } = this.config;
    const count = countPositions(positions);
    if (descriptors.length !== count * descriptorSize) {
      throw new TomokitError(
        'bad-argument',
        `${count} points need ${descriptorSize} descriptor values each, not ${descriptors.length} in all`,
      );
    }
    return this.compute({ positions, descriptors }, ['latent'])[0] as tf.Tensor4D;
  }

  /** The latent grid, interpolated at x, y, z triples: [queries, width]. */
  queryFeatures(latent: tf.Tensor4D, queries: Float32Array): tf.Tensor2D {
    return this.compute({ latent, queries }, ['queryFeatures'])[0] as tf.Tensor2D;
  }

  /**
   * Precomputes five grids that `decode` takes in place of a latent grid. The decoder's linear maps commute
   * with interpolation, so applying them first saves a third of its work where queries far outnumber cells.
   */
  tabulate(latent: tf.Tensor4D): tf.Tensor4D[] {
    return this.compute({ latent }, tableNames) as tf.Tensor4D[];
  }

  /** The logits at x, y, z triples: [queries, classes]. */
  decode(latent: Latent, queries: Float32Array): tf.Tensor2D {
    if (!Array.isArray(latent)) return this.compute({ latent, queries }, ['logits'])[0] as tf.Tensor2D;
    const tables = Object.fromEntries(tableNames.map((name, block) => [name, latent[block]]));
    return this.compute({ ...tables, queries }, ['tabulatedLogits'])[0] as tf.Tensor2D;
  }

  /** The values of `decode` for any number of queries, computed in chunks of constant memory. */
  async predict(latent: Latent, queries: Float32Array): Promise<Float32Array> {
    const { classes, width } = this.config;
    const queriesPerChunk = Math.max(leastChunkQueries, preferredBatchSize(width));
    const count = countPositions(queries);
    const logits = new Float32Array(count * classes);
    // A chunk is launched before the one before it is read, so that the backend has work meanwhile.
    const decodeFrom = (first: number) =>
      first < count
        ? this.decode(latent, queries.subarray(3 * first, 3 * (first + queriesPerChunk)))
        : undefined;
    for (let first = 0, next = decodeFrom(0); next; first += queriesPerChunk) {
      const chunk = next;
      try {
        next = decodeFrom(first + queriesPerChunk);
        logits.set(await chunk.data(), first * classes);
      } catch (error) {
        next?.dispose();
        throw error;
      } finally {
        chunk.dispose();
      }
    }
    return logits;
  }

  /** `run`, for grids without a batch axis. */
  private compute(inputs: Record<string, tf.Tensor | Float32Array>, outputs: string[]): tf.Tensor[] {
    return tf.tidy(() => {
      const batched = Object.entries(inputs).map(
        ([name, x]) => [name, x instanceof tf.Tensor ? tf.expandDims(x) : x] as const,
      );
      return this.run(Object.fromEntries(batched), outputs, { training: true }).map((x) =>
        x.rank === 5 ? tf.squeeze(x, [0]) : x,
      );
    });
  }
}

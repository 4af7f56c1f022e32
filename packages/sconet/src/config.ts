import { parseSettings } from '@tomokit/model-file/internal';
import { z } from 'zod';

/** SCONet's size. */
export interface SconetConfig {
  /** Cells along each side of the latent grid: a multiple of 4. The weights do not depend on it. */
  readonly gridSize: number;
  /** Channels of the point features, latent grid and decoder. The U-Net has 1, 2 and 4 times as many. */
  readonly width: number;
  /** How the points of a cell become its feature. The authors' code has `mean`, their paper `max`. */
  readonly pooling: 'mean' | 'max';
  /** The length of each point's descriptor. */
  readonly descriptorSize: number;
  /** The number of classes, including the background. */
  readonly classes: number;
}

/** The authors' model A. Model B has a `gridSize` of 64. */
export const paperSconetConfig: SconetConfig = {
  gridSize: 32,
  width: 32,
  pooling: 'mean',
  descriptorSize: 48,
  classes: 5,
};

const schema = z.strictObject({
  gridSize: z.int().min(4).max(128).multipleOf(4),
  width: z.int().min(1).max(256),
  pooling: z.enum(['mean', 'max']),
  descriptorSize: z.int().min(1).max(1024),
  classes: z.int().min(2).max(256),
});

/** Checks settings that came from a file or a user. */
export function parseSconetConfig(value: unknown): SconetConfig {
  return parseSettings(schema, value, "the network's architecture");
}

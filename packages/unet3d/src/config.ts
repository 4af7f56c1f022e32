import { parseSettings } from '@tomokit/model-file/internal';
import { z } from 'zod';

/** A U-Net's size. */
export interface UNetConfig {
  /** Identifies the architecture, in a model whose task has several. */
  readonly kind?: 'unet3d';
  readonly inputChannels: number;
  /** Logits for each voxel: 1 for a binary task. */
  readonly classes: number;
  /** Channels of the first convolution; they double at each level. The paper has 32. */
  readonly baseWidth: number;
  /** The number of resolution levels, one more than the poolings. The paper has 4. */
  readonly levels: number;
}

/** The network of Assis et al., with 19,073,665 trainable parameters. */
export const paperUNetConfig: UNetConfig = { inputChannels: 1, classes: 1, baseWidth: 32, levels: 4 };

const widestLayer = 4096;
const channels = z.int().min(1).max(widestLayer);
const configSchema = z
  .strictObject({
    kind: z.literal('unet3d').optional(),
    inputChannels: channels,
    classes: channels,
    baseWidth: channels,
    levels: z.int().min(1).max(8),
  })
  .refine(({ baseWidth, levels }) => baseWidth * 2 ** levels <= widestLayer, {
    error: `its deepest layer would have over ${widestLayer} channels`,
  });

/** Checks settings from a model file or a caller. */
export function parseUNetConfig(settings: unknown): UNetConfig {
  return parseSettings(configSchema, settings, "the U-Net's architecture");
}

import { labelsSchema } from '@tomokit/segmentation/internal';
import { z } from 'zod';
import {
  type Settings,
  expectedScans,
  fromZero,
  optimisation,
  queryDraw,
  risingRange,
  sides,
} from '../settings.js';

const side = z.int().min(1).max(512);
export const patchSides = z.tuple([side, side, side]);
const margin = z.int().min(0);

const baselinePreprocessing = z
  .strictObject({
    ...expectedScans.shape,
    clamp: risingRange.describe('Intensities are clamped to this range, and held in 8 bits.'),
    spacingMm: sides.describe('The scan is resampled to voxels of about these sides, along the RAS axes.'),
    patchVoxels: patchSides.describe(
      'What the network sees at once, along x, y and z. The 2D U-Net takes its slices one by one.',
    ),
    marginVoxels: z
      .tuple([margin, margin, margin])
      .describe("Dropped from a patch's prediction at each face where another patch goes on."),
  })
  .refine(
    ({ patchVoxels, marginVoxels }) => patchVoxels.every((length, axis) => length > 2 * marginVoxels[axis]),
    'marginVoxels leaves nothing of patchVoxels',
  );

export const patchDraw = z.strictObject({
  ...optimisation.shape,
  organShare: fromZero
    .max(1)
    .describe(
      'The share of the patches that is placed on an organ, equally for each. The rest lie anywhere.',
    ),
  shiftMm: fromZero.describe("The deviation of a patch's random shift along each axis."),
});

function presetSchema<Kind extends z.ZodType, Training extends z.ZodType>(kind: Kind, training: Training) {
  return z.strictObject({
    labels: labelsSchema,
    architecture: z
      .strictObject({
        kind: kind.describe('The network.'),
        width: z.int().describe('Channels at the finest level. They double at each level after it.'),
        levels: z.int().describe('Resolutions. The paper has 4.'),
      })
      .describe('The network and its size.'),
    preprocessing: baselinePreprocessing.describe('How a scan becomes patches. It is stored with the model.'),
    training: training.describe('How it learns.'),
  });
}

const batchDraw = patchDraw.extend({
  batchSize: z
    .int()
    .min(1)
    .max(1024)
    .describe('Patches in a step, or slices for the 2D U-Net, all of one scan.'),
});

export const unetPresetSchema = presetSchema(z.enum(['unet-2d', 'unet-3d']), batchDraw);
export const swinPresetSchema = presetSchema(z.literal('swin-unetr-v2'), batchDraw);
export const impulsePresetSchema = presetSchema(z.literal('impulse'), patchDraw.extend(queryDraw.shape));

/**
 * How a scan becomes a baseline's patches.
 * @interface
 */
export type BaselinePreprocessing = Settings<typeof baselinePreprocessing>;
/**
 * A recipe for the paper's 2D or 3D U-Net.
 * @interface
 */
export type UNetPreset = Settings<typeof unetPresetSchema>;
/**
 * A recipe for SwinUNETR-V2.
 * @interface
 */
export type SwinPreset = Settings<typeof swinPresetSchema>;
/**
 * A recipe for ImPulSe.
 * @interface
 */
export type ImpulsePreset = Settings<typeof impulsePresetSchema>;
/** A recipe for a network that SCONet's paper compares it with. */
export type BaselinePreset = UNetPreset | SwinPreset | ImpulsePreset;

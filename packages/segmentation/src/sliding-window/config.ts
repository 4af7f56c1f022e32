import { fitSchemas } from '@tomokit/training';
import { z } from 'zod';
import { labelsSchema } from '../labelled-scan.js';

const triple = <Type extends z.ZodType>(type: Type) => z.tuple([type, type, type]).readonly();
const range = z
  .tuple([z.number(), z.number()])
  .refine(([low, high]) => low <= high, 'it must rise')
  .readonly();

const normalisation = z.strictObject({
  method: z
    .enum(['z-score', 'rescale', 'none'])
    .describe('z-score gives mean 0 and deviation 1; rescale, a range'),
  clip: range.optional().describe('Values are first clipped to this range'),
  percentiles: range.optional().describe('Or to these percentiles of the scan'),
  mean: z.number().optional().describe("For z-score; by default the scan's own"),
  deviation: z.number().positive().optional().describe("For z-score; by default the scan's own"),
  to: range.optional().describe('For rescale; by default 0 to 1'),
  masked: z
    .boolean()
    .optional()
    .describe('With crop: measures and changes only the body, where some channel is not 0'),
});

const channel = z.strictObject({
  name: z.string().min(1).max(100).describe('Such as CT or T1'),
  normalisation: normalisation.describe('How its values are scaled'),
});

export const preprocessingSchema = z.strictObject({
  channels: z.array(channel).min(1).max(64).readonly().describe("The network's inputs, in order"),
  axes: z
    .string()
    .regex(/^(?=.*[RL])(?=.*[AP])(?=.*[SI]).{3}$/, 'give three directions, such as RAS or LPS')
    .describe("Where the network's x, y and z point. A scan is flipped and transposed to match"),
  crop: z
    .boolean()
    .optional()
    .describe(
      'As in nnU-Net, the scan is cut to its voxels that are not 0, and normalised before resampling and not after',
    ),
  spacingMm: triple(z.number().positive()).describe(
    'The scan is resampled to about these sides, along those axes',
  ),
  order: z.literal([0, 1, 3]).optional().describe('Of that interpolation; by default 1'),
  patchVoxels: triple(z.int().min(1).max(2048)).describe('What the network sees at once'),
  blend: z.enum(['gaussian', 'hann']).optional().describe('How patches are weighted; by default gaussian'),
  overlap: z.number().min(0).max(0.9).optional().describe('Of neighbouring patches; by default 0.5'),
  mirrorAxes: z
    .array(z.literal([0, 1, 2]))
    .max(3)
    .readonly()
    .optional()
    .describe('Prediction averages the mirror images along these axes, of which 0 is x; by default none'),
  regions: z
    .record(z.string(), z.array(z.int().min(1).max(255)).min(1).readonly())
    .optional()
    .describe('All the values that a label holds, by its name. Each label then has a sigmoid of its own'),
});

const training = fitSchemas.fixed.extend({
  batchSize: z
    .int()
    .min(1)
    .max(1024)
    .describe('Patches in a step. An epoch has as many patches as there are cases'),
  foregroundShare: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe('Of patches centred on a label; by default a third'),
  dice: z
    .enum(['batch', 'sample'])
    .optional()
    .describe("nnU-Net's loss, whose Dice leaves out the background, over the batch or by patch"),
  augmentation: z
    .record(z.string(), z.looseObject({}) as z.ZodType<object>)
    .optional()
    .describe('The options of drawAugmentation of @tomokit/transforms'),
  normMomentum: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe("The share of batch norm's running statistics that a step keeps; by default 0.9"),
});

export const configSchema = z.strictObject({
  labels: labelsSchema,
  architecture: z
    .looseObject({ kind: z.string().describe('Such as residual-unet, plain-conv-unet or unet3d') })
    .describe('The network, less its inputChannels and classes'),
  preprocessing: preprocessingSchema.describe('How a scan becomes patches. It is stored with the model'),
  training: training.describe('How it learns'),
});

/**
 * How a sliding-window model sees a scan: turned to `axes`, resampled, normalised, and cut into patches.
 * @interface
 */
export type SlidingWindowPreprocessing = z.infer<typeof preprocessingSchema>;
/**
 * Every setting of a sliding-window model and its training.
 * @interface
 */
export type SlidingWindowConfig = z.infer<typeof configSchema>;

import { labelsSchema } from '@tomokit/segmentation/internal';
import { z } from 'zod';
import { patchDraw, patchSides } from '../baselines/settings.js';
import { type Settings, expectedScans, fromZero, positive, queryDraw, risingRange } from '../settings.js';

const islands = z.strictObject({
  parts: z
    .record(z.string(), z.int().min(1))
    .describe(
      'By label name: how many parts an organ has at most. The largest are kept. Other labels lose none.',
    ),
  spanMm: positive.describe('The centres of all those parts lie within this length of the body.'),
});

const implicitPreprocessing = z.strictObject({
  ...expectedScans.shape,
  clamp: risingRange.describe(
    'Intensities are clamped to this range before anything else, and held in 8 bits.',
  ),
  voxelMm: positive.describe('The scan is averaged down to voxels of about this side.'),
  patchVoxels: patchSides.describe('What the network sees at once, along x, y and z.'),
  islands: islands.describe('Which parts of a prediction are kept.'),
  confidence: z
    .record(z.string(), positive)
    .optional()
    .describe(
      "By label name: the network's usual log-odds inside an organ. Training with absence writes this. Parts far below it are dropped, and the scan's orientation is checked.",
    ),
});

const augmentation = z.strictObject({
  rotationDegrees: fromZero
    .max(45)
    .describe('The deviation of the turn about z. About x and y it is half that.'),
  zoom: z
    .number()
    .min(1)
    .max(2)
    .describe('The body is scaled by up to this factor, and each axis by its root.'),
  displacementMm: fromZero.describe("How far each of a spline's 5×5×5 nodes moves at most, along each axis."),
  cropShare: fromZero.max(1).describe('The share of the patches in which the field of view is made to end.'),
  intensity: fromZero
    .max(2)
    .describe('The strength of the changes to contrast, noise and slice thickness. 0 is none.'),
  enhancement: z
    .record(z.string(), risingRange)
    .describe(
      "By label name: the range from which an organ's median intensity is drawn. Such organs also get lesions. It is used only if it names every label, since a tumour's label would be taught wrongly.",
    ),
  fluidShare: fromZero
    .max(1)
    .optional()
    .describe('The share of the patches with fluid round an organ, on the same condition.'),
  fatty: z.array(z.string()).optional().describe('The names of the labels that may be mixed with fat.'),
});

const share = fromZero.max(1);
const absence = z.strictObject({
  lossWeight: fromZero.describe(
    'The weight of the loss on organs that are predicted in a patch without them.',
  ),
  slabShare: share.describe('The share of the patches that are cut to a short scan.'),
  phantomShare: share.describe(
    'The share of the patches that are a synthetic head or limb. They are used only if enhancement names every label.',
  ),
  resectionShare: share.describe(
    'The share of the patches in which an organ is replaced by fat or gut, on the same condition.',
  ),
  resected: z.array(z.string()).describe('The names of the labels that may be so removed.'),
});

export const implicitPresetSchema = z.strictObject({
  labels: labelsSchema,
  architecture: z
    .strictObject({
      kind: z.literal('implicit-unet').describe('The network.'),
      width: z.int().describe('Channels at the finest level. They double at the next two.'),
      levels: z.int().describe('Resolutions.'),
    })
    .describe('The network and its size.'),
  preprocessing: implicitPreprocessing.describe('How a scan becomes patches. It is stored with the model.'),
  training: patchDraw
    .extend({
      ...queryDraw.shape,
      augmentation: augmentation.describe('How a patch is varied.'),
      absence: absence.optional().describe('How it learns that an organ may be absent.'),
    })
    .describe('How it learns.'),
});

export type Islands = Settings<typeof islands>;
export type ImplicitPreprocessing = Settings<typeof implicitPreprocessing>;
/**
 * A recipe for the implicit U-Net.
 * @interface
 */
export type ImplicitPreset = Settings<typeof implicitPresetSchema>;

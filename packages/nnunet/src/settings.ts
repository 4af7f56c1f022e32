// What a model holds besides its weights. Axes are in nnU-Net's order, as in its plans: slowest first.
import type { ModelFile, ModelMetadata } from '@tomokit/model-file';
import { checkModel, parseSettings } from '@tomokit/model-file/internal';
import { TomokitError } from '@tomokit/volume';
import { z } from 'zod';

export const mostLabel = 2 ** 16 - 1;

const axis = z.literal([0, 1, 2]);
const label = z.int().min(0).max(mostLabel);
const spacing = z.number().positive();
const side = z.int().min(1).max(8192);

export const axisOrderSchema = z
  .tuple([axis, axis, axis])
  .refine((axes) => new Set(axes).size === 3, 'name each axis once');

const resamplingSchema = z.strictObject({
  order: z.literal([0, 1, 3]),
  /** Along the coarsest axis, where that is resampled separately. */
  coarseOrder: z.literal([0, 1]),
  /** Whether the coarsest axis is resampled separately. `null`: only if the anisotropy is over 3. */
  separate: z.boolean().nullable(),
});

/** One trained configuration, with its folds. */
const stageSchema = z.strictObject({
  /** Its key in `architecture.networks`. Its weights are named `NAME/FOLD/...`. */
  name: z.string(),
  trainer: z.string(),
  folds: z.array(z.string()).min(1).max(100),
  /** The axis codes into which scans are put, or `null` to take them as they are stored. */
  axes: z.string().nullable(),
  transpose: axisOrderSchema,
  /** A 2D configuration keeps the spacing of its first axis. */
  spacingMm: z.tuple([spacing.nullable(), spacing, spacing]),
  patchVoxels: z.tuple([side, side, side]),
  normalisation: z.array(
    z.strictObject({
      method: z.enum(['z-score', 'rescale', 'none']),
      clip: z.tuple([z.number(), z.number()]).optional(),
      mean: z.number().optional(),
      deviation: z.number().optional(),
      masked: z.boolean().optional(),
    }),
  ),
  resampling: z.strictObject({ image: resamplingSchema, labels: resamplingSchema, logits: resamplingSchema }),
  mirrorAxes: z.array(axis).max(3),
  /** The label that each of the network's outputs stands for. */
  outputs: z.array(label).min(1),
  /** The outputs are regions, which are painted in turn, and not classes of which one wins. */
  paints: z.boolean(),
  /** The name of each of those regions. */
  regions: z.array(z.string()).optional(),
  /** How many labels of the stage before are further input channels. */
  previousLabels: label,
  /** The values of those labels, if they are not 1, 2, 3 and so on. */
  previousValues: z.array(label).optional(),
});

const settingsSchema = z.strictObject({
  kind: z.literal('nnunet'),
  channels: z.array(z.string()).min(1),
  /** A cascade's stages in turn, or TotalSegmentator's parts. */
  stages: z.array(stageSchema).min(1),
  /** A tile's step, as a share of its side. */
  tileStep: z.number().min(0.05).max(1),
  regions: z.record(z.string(), z.array(label)).optional(),
  /** In turn, each group of labels keeps only its largest component. */
  postprocessing: z.array(z.array(label)).optional(),
  /** The only labels that are kept. */
  structures: z.array(label).optional(),
  totalSegmentator: z
    .strictObject({
      /** x, y, z. */
      spacingMm: z.tuple([spacing, spacing, spacing]),
      order: z.literal([1, 3]),
      /** The coarse model that finds the part of the scan in which `structures` lie. */
      locator: z
        .strictObject({ spacingMm: z.tuple([spacing, spacing, spacing]), stage: stageSchema })
        .optional(),
    })
    .optional(),
});

export type Resampling = z.infer<typeof resamplingSchema>;
export type Stage = z.infer<typeof stageSchema>;
export type Settings = z.infer<typeof settingsSchema>;

/** Whether a model is one of nnU-Net's or TotalSegmentator's. */
export function isNnunetModel({ preprocessing }: ModelMetadata): boolean {
  return (preprocessing as Partial<Settings>).kind === 'nnunet';
}

/** The labels of the stage before that are a stage's further channels. */
export const previousValuesOf = ({ previousLabels: length, previousValues }: Stage): number[] =>
  previousValues ?? Array.from({ length }, (_, i) => i + 1);

/** Every stage that has weights. */
export const allStages = ({ stages, totalSegmentator }: Settings): Stage[] =>
  totalSegmentator?.locator ? [totalSegmentator.locator.stage, ...stages] : stages;

export function readSettings(model: ModelFile): Settings {
  checkModel(model);
  const { preprocessing, labels } = model.metadata;
  if (!isNnunetModel(model.metadata))
    throw new TomokitError('bad-argument', 'this is not a model of nnU-Net');
  const settings = parseSettings(settingsSchema, preprocessing, "the model's preprocessing");
  const fits = ({ outputs, normalisation }: Stage) =>
    Math.max(...outputs) < labels.length && normalisation.length === settings.channels.length;
  if (allStages(settings).every(fits) && settings.stages[0].previousLabels === 0) return settings;
  throw new TomokitError('bad-input', "the model's stages do not fit its labels and channels");
}

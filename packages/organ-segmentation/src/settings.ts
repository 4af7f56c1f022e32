// What the presets of every network share.
import { fitSchemas } from '@tomokit/training';
import { z } from 'zod';

/** The data that a schema accepts, read-only throughout. */
export type Settings<Schema> = Frozen<z.infer<Schema>>;
type Frozen<T> = { readonly [Key in keyof T]: Frozen<T[Key]> };

export const positive = z.number().positive();
export const fromZero = z.number().min(0);
export const count = z.int().min(1).max(2_000_000);
export const sides = z.tuple([positive, positive, positive]);
const range = z.tuple([z.number(), z.number()]);
export const risingRange = range.refine(([low, high]) => low < high, 'it must rise');

const trainedOnSchema = z.strictObject({
  intensities: range.describe('From their lowest 1st percentile to their highest 99th.'),
  dimmest: z
    .number()
    .optional()
    .describe('Their lowest 99th percentile, if they are not in Hounsfield units.'),
  windowed: z.boolean().describe('Whether any had been cut to a soft-tissue window.'),
  finestMm: sides.describe('The least sides of their voxels, along the RAS axes.'),
  coarsestMm: sides.describe('The greatest sides of their voxels, along the RAS axes.'),
  organSpanMm: fromZero
    .nullable()
    .describe(
      'From the lowest organ to the highest: the median over the cases that have them all, if any does.',
    ),
});

/**
 * What a model's training scans were like.
 * @interface
 */
export type TrainedOn = Settings<typeof trainedOnSchema>;

export const expectedScans = z.strictObject({
  hounsfield: z
    .boolean()
    .describe('Whether scans are expected in Hounsfield units. Others are then refused.'),
  normaliseNonHounsfield: z
    .boolean()
    .optional()
    .describe(
      "With hounsfield false: whether each scan's values are stretched over clamp, as MR needs. If not, their scale counts.",
    ),
  trainedOn: trainedOnSchema.optional().describe('What the training scans were like. Training writes this.'),
});
export type ExpectedScans = Settings<typeof expectedScans>;

export const optimisation = fitSchemas.byCohort.extend({
  loss: z
    .enum(['dice-cross-entropy', 'dice'])
    .optional()
    .describe('The soft Dice loss with the cross-entropy, which is the default, or alone.'),
});

export const queryDraw = z.strictObject({
  queries: count.describe('Labelled voxels in a step.'),
  surfaceShare: fromZero
    .max(1)
    .describe(
      'The share of the queries that is drawn round organ surfaces, equally for each organ. The rest is uniform.',
    ),
  surfaceSpreadsMm: z
    .array(positive)
    .min(1)
    .describe('The deviations of their distance from the surface, used in turn.'),
});
export type QueryDraw = Settings<typeof queryDraw>;

import { parseSettings } from '@tomokit/model-file';
import type { ContourSettings, SurfSettings } from '@tomokit/pointcloud-features';
import { type SconetConfig, gridSpan } from '@tomokit/sconet';
import type { Vec3 } from '@tomokit/volume';
import { z } from 'zod';

/** Descriptors are held in 8 bits. */
export type DescriptorCoding =
  /** The authors': 127 steps up to each channel's peak in the scan, truncated. The network gets raw sizes. */
  | { readonly kind: 'truncated' }
  /** The signed square root. The network gets ±2 at `fullScale`, whatever the scan. */
  | { readonly kind: 'root'; readonly fullScale: number };

export interface SlidingWindow {
  /** In the network's units. A scan no larger than this takes a single window. */
  readonly side: number;
  readonly axes: 'xyz' | 'z';
}

/** What a model's training scans were like. */
export interface TrainedOn {
  /** From their lowest 1st percentile to their highest 99th. */
  readonly intensities: readonly [low: number, high: number];
  /** Whether any had been cut to a soft-tissue window. */
  readonly windowed: boolean;
  /** Their voxels' sides, along the RAS axes. */
  readonly finestMm: Vec3;
  readonly coarsestMm: Vec3;
  /** From the lowest organ to the highest: the median over the cases that have them all, if any does. */
  readonly organSpanMm: number | null;
}

/** How a scan becomes the network's input. It is stored with the model. */
export interface OrganPreprocessing {
  /** Whether scans are expected in Hounsfield units. Others are then refused. */
  readonly hounsfield: boolean;
  readonly contours: ContourSettings;
  readonly surf: SurfSettings;
  readonly descriptors: DescriptorCoding;
  /** Contour points that the network sees at once, drawn with replacement. */
  readonly points: number;
  /** The length that is 1 to the network. With `fit` it is the scan's longest side. */
  readonly unitMm: number | 'fit';
  /** Without one, a scan that fits the latent grid is taken whole, and a longer one gets a window of side 1. */
  readonly window: SlidingWindow | null;
  /** Written by training. */
  readonly trainedOn?: TrainedOn;
}

export interface OrganTraining {
  /** A cohort of n scans gets `stepsForOneScan` · n ^ `cohortExponent` steps, of one scan each. */
  readonly stepsForOneScan: number;
  readonly cohortExponent: number;
  readonly rate: number;
  /** `cosine` warms up to `rate` and decays to 0. */
  readonly schedule: 'constant' | 'cosine';
  readonly weightDecay: number;
  /** Described contour points kept of each scan, at 52 bytes each. Steps draw from them. */
  readonly pointPool: number;
  /** Labelled voxels in a step. */
  readonly queries: number;
  /** The share of them that is drawn round organ surfaces, equally for each organ. The rest is uniform. */
  readonly surfaceShare: number;
  /** The deviations of their distance from the surface, used in turn. */
  readonly surfaceSpreadsMm: readonly number[];
  /** Positions go through (I + `distortion` · G) and move by `shift` · g, with G and g standard normal. */
  readonly distortion: number;
  readonly shift: number;
}

/** A whole recipe, as plain data. */
export interface OrganPreset {
  /** The name of each label value, from 0, the background. */
  readonly labels: readonly string[];
  readonly architecture: Pick<SconetConfig, 'gridSize' | 'width' | 'pooling'>;
  readonly preprocessing: OrganPreprocessing;
  readonly training: OrganTraining;
}

const positive = z.number().positive();
const fromZero = z.number().min(0);
const count = z.int().min(1).max(2_000_000);
const sides = z.tuple([positive, positive, positive]);
const range = z.tuple([z.number(), z.number()]);

export const labelsSchema = z
  .array(z.string().min(1).max(200))
  .min(2)
  .max(256)
  .refine((names) => new Set(names).size === names.length, 'a name is used twice');

export const preprocessingSchema: z.ZodType<OrganPreprocessing> = z.strictObject({
  hounsfield: z.boolean(),
  contours: z
    .strictObject({
      varianceMm2: positive,
      lowThreshold: fromZero,
      highThreshold: fromZero,
      maxSliceSize: z.int().min(1),
    })
    .refine((edges) => edges.lowThreshold <= edges.highThreshold, 'lowThreshold is above highThreshold'),
  surf: z
    .strictObject({
      clamp: range.refine(([low, high]) => low < high, 'it must rise'),
      spacingMm: positive,
      scaleMm: positive,
    })
    .refine(({ spacingMm, scaleMm }) => spacingMm <= scaleMm, 'spacingMm is above scaleMm'),
  descriptors: z.discriminatedUnion('kind', [
    z.strictObject({ kind: z.literal('truncated') }),
    z.strictObject({ kind: z.literal('root'), fullScale: positive }),
  ]),
  points: count.max(500_000),
  unitMm: z.union([positive, z.literal('fit')]),
  window: z.strictObject({ side: z.number().min(0.25).max(gridSpan), axes: z.enum(['xyz', 'z']) }).nullable(),
  trainedOn: z
    .strictObject({
      intensities: range,
      windowed: z.boolean(),
      finestMm: sides,
      coarsestMm: sides,
      organSpanMm: fromZero.nullable(),
    })
    .optional(),
});

const presetSchema: z.ZodType<OrganPreset> = z.strictObject({
  labels: labelsSchema,
  architecture: z.strictObject({ gridSize: z.int(), width: z.int(), pooling: z.enum(['mean', 'max']) }),
  preprocessing: preprocessingSchema,
  training: z.strictObject({
    stepsForOneScan: positive,
    cohortExponent: fromZero.max(1),
    rate: positive,
    schedule: z.enum(['constant', 'cosine']),
    weightDecay: fromZero,
    pointPool: count,
    queries: count,
    surfaceShare: fromZero.max(1),
    surfaceSpreadsMm: z.array(positive).min(1),
    distortion: fromZero,
    shift: fromZero,
  }),
});

export function parsePreset(value: unknown): OrganPreset {
  return parseSettings(presetSchema, value, 'the preset');
}

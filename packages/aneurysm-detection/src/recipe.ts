import { skullStripPresets } from '@tomokit/skullstrip';
import { z } from 'zod';

const count = z.int().min(0);
const share = z.number().min(0).max(1);
const percent = z.number().min(0).max(100);
const lengthMm = z.number().min(0).max(100);
const sideVoxels = z.int().min(4).max(192);

/** What prediction needs besides the network and its threshold. A model file stores it. */
export const processingSchema = z
  .strictObject({
    skullStrip: z.enum([...skullStripPresets, 'none']),
    /** `min-max` spans the scan's values; `vessel-contrast` is anchored on arteries and the tissue round them. */
    scaling: z.enum(['min-max', 'vessel-contrast']),
    /** The side of the network's voxels. */
    voxelMm: z.number().min(0.1).max(4),
    /** The Gaussian deviations at which local shape is described to the network. None gives it the scan alone. */
    shapeScalesMm: z.array(z.number().min(0.1).max(10)).max(8),
    /** The rim of each patch or tile that serves those descriptions only. The network sees the rest. */
    contextVoxels: count,
    tileVoxels: sideVoxels,
    /** Dropped from each face of a tile's prediction. */
    marginVoxels: count,
    /** Smaller components are not detections. */
    minVolumeMm3: z.number().min(0),
  })
  .refine(({ tileVoxels, marginVoxels }) => tileVoxels > 2 * marginVoxels, {
    error: 'marginVoxels must be under half of tileVoxels',
  })
  .refine(({ shapeScalesMm, contextVoxels }) => shapeScalesMm.length === 0 || contextVoxels > 0, {
    error: 'shapeScalesMm needs contextVoxels of 1 or more',
  })
  .refine(({ marginVoxels, contextVoxels }) => marginVoxels >= contextVoxels, {
    error: 'marginVoxels must be at least contextVoxels',
  });

export const thresholdSchema = z.number().gt(0).max(1);

/** Random changes of geometry, as in `drawWarp`. */
const warpSchema = z.strictObject({
  shiftMm: lengthMm,
  rotation: z.enum(['angles', 'uniform', 'none']),
  /** The spline's reach for patches on an aneurysm, and for the others. */
  displacementMm: lengthMm,
  negativeDisplacementMm: lengthMm,
  zoom: z.number().min(1).max(4),
  mirror: z.boolean(),
});

/** The largest random changes of intensity, on the network's scale of 0 to 1. A 0 turns one off. */
const lookSchema = z.strictObject({
  /** The logarithm of the factor on the contrast with tissue. */
  contrast: share,
  /** The logarithm of the exponent on that contrast. */
  gamma: share,
  /** The logarithm of a factor that changes every few millimetres, as flow does. */
  unevenness: share,
  offset: share,
  /** Added mottling, a few millimetres across. */
  texture: share,
  /** The deviation of added noise. */
  noise: share,
  /** The weight that each axis gives to either neighbour; negative draws sharpen. */
  blur: z.number().min(0).max(0.33),
});

const samplingSchema = z.strictObject({
  /** The side of what the network sees. */
  patchVoxels: sideVoxels,
  /** Finer scans are held in memory at this spacing. 0 keeps their own. */
  storedVoxelMm: lengthMm,
  storedBits: z.literal([8, 16]),
  /** As in `selectCentres`. */
  centres: z.strictObject({
    vesselCount: count,
    parenchymaCount: count,
    spacingMm: lengthMm,
    avoidMm: lengthMm,
    vesselPercentile: percent,
    parenchymaPercentiles: z.tuple([percent, percent]),
  }),
  /** How often an epoch shows each aneurysm. */
  positiveCopies: z.int().min(1).max(10_000),
  /** The share of negative patches that give way to a place where the network was recently wrong. */
  hardNegativeShare: share,
  /** `sphere` labels the whole sphere; `sac`, its bright part, and leaves what borders it unjudged. */
  label: z.enum(['sphere', 'sac']),
  warp: warpSchema,
  look: lookSchema,
});

const weight = z.number().min(0);
const trainingSchema = z.strictObject({
  /** The weight of each term of the loss. `miss` is the cross-entropy of aneurysm voxels, averaged by patch. */
  losses: z
    .strictObject({ crossEntropy: weight, focal: weight, dice: weight, kappa: weight, miss: weight })
    .refine((losses) => Object.values(losses).some(Boolean), { error: 'give at least one loss a weight' }),
  batchSize: z.int().min(1),
  /** How long to train, in `durationUnit`. */
  duration: z.int().min(1),
  durationUnit: z.enum(['steps', 'epochs']),
  rate: z.number().gt(0),
  /** `cosine` warms up for a twentieth of the steps, then decays to 0. */
  schedule: z.enum(['constant', 'cosine']),
  weightDecay: weight,
  /** The share of batch norm's running statistics that a step keeps. */
  normMomentum: share,
  /** The probability that the untrained network gives. */
  outputPrior: z.number().gt(0).lt(1),
});

export const recipeSchema = z.strictObject({
  network: z.strictObject({ baseWidth: z.int().min(1), levels: z.int().min(1) }),
  processing: processingSchema,
  /** The probability from which a voxel belongs to a detection. */
  threshold: thresholdSchema,
  sampling: samplingSchema,
  training: trainingSchema,
});

/** Every setting of training and prediction, as plain data. */
export type AneurysmRecipe = z.infer<typeof recipeSchema>;
export type Processing = AneurysmRecipe['processing'];
export type Sampling = AneurysmRecipe['sampling'];

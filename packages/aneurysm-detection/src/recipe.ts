import { skullStripPresets } from '@tomokit/skullstrip';
import { fitSchemas } from '@tomokit/training';
import { z } from 'zod';

const count = z.int().min(0);
const share = z.number().min(0).max(1);
const percent = z.number().min(0).max(100);
const lengthMm = z.number().min(0).max(100);
const sideVoxels = z.int().min(4).max(192);
const weight = z.number().min(0);

const paperStripSchema = z.strictObject({
  percentile: percent.describe('Gradients from this percentile up mark the head'),
  erosions: count.max(100).describe('How often its outline is eroded, by 2 voxels'),
});

/** What prediction needs besides the network and its threshold. A model file stores it. */
export const processingSchema = z
  .strictObject({
    skullStrip: z
      .union([z.enum([...skullStripPresets, 'none']), paperStripSchema], {
        error: 'give default, paper, none, or both a percentile and erosions',
      })
      .describe(
        'default works in millimetres; paper is { percentile: 80, erosions: 20 }, which may be changed',
      ),
    scaling: z
      .enum(['min-max', 'vessel-contrast'])
      .describe("min-max spans the scan's values; vessel-contrast is anchored on arteries and tissue"),
    voxelMm: z.number().min(0.1).max(4).describe("The side of the network's voxels"),
    shapeScalesMm: z
      .array(z.number().min(0.1).max(10))
      .max(8)
      .describe('The Gaussian deviations at which local shape is described to the network; may be empty'),
    pooled: z
      .boolean()
      .optional()
      .describe('Whether the U-Net works on blocks of 2×2×2 voxels, given their extremes; by default not'),
    contextVoxels: count.describe('The rim of each patch or tile that serves those descriptions only'),
    tileVoxels: sideVoxels.describe('The side of a tile in prediction'),
    marginVoxels: count.describe("Dropped from each face of a tile's prediction"),
    minVolumeMm3: z.number().min(0).describe('Smaller components are not detections'),
    secondLooks: count
      .max(24)
      .optional()
      .describe('How many turned and mirrored views of each small candidate are averaged; by default none'),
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

const centresSchema = z.strictObject({
  vesselCount: count.describe('At most this many on vessels, in each scan'),
  parenchymaCount: count.describe('At most this many in tissue'),
  spacingMm: lengthMm.describe('The least distance between two of one kind'),
  avoidMm: lengthMm.describe('The least distance from an aneurysm'),
  vesselPercentile: percent.describe('Brighter voxels of the brain count as vessel'),
  parenchymaPercentiles: z.tuple([percent, percent]).describe('Voxels between these count as tissue'),
});

const warpSchema = z.strictObject({
  shiftMm: lengthMm.describe('The largest shift along each axis'),
  rotation: z
    .enum(['angles', 'uniform', 'none'])
    .describe('angles draws three within ±180°; uniform makes every orientation as likely'),
  displacementMm: lengthMm.describe("The largest move of the spline's nodes on an aneurysm; 0 is no spline"),
  negativeDisplacementMm: lengthMm.describe('The same for the other patches'),
  latticeNodes: z.literal([3, 5]).optional().describe("The spline's nodes along each axis; by default 3"),
  zoom: z.number().min(1).max(4).describe('The largest factor of enlarging or shrinking'),
  mirror: z.boolean().describe('Whether half of the patches are mirrored'),
});

const lookSchema = z.strictObject({
  contrast: share.describe('The logarithm of the factor on the contrast with tissue'),
  gamma: share.describe('The logarithm of the exponent on that contrast'),
  unevenness: share.describe('The logarithm of a factor that changes every few millimetres, as flow does'),
  offset: share.describe('Added to the whole patch'),
  texture: share.describe('Added mottling, a few millimetres across'),
  noise: share.describe('The deviation of added noise'),
  blur: z.number().min(0).max(0.33).describe('The weight of either neighbour; negative draws sharpen'),
});

const samplingSchema = z.strictObject({
  patchVoxels: sideVoxels.describe('The side of what the network sees'),
  storedVoxelMm: lengthMm.describe('Finer scans are held at this spacing; 0 keeps their own'),
  storedBits: z.literal([8, 16]).describe('The size of each voxel that is held'),
  centres: centresSchema.describe('The centres of negative patches. An epoch shows each once'),
  positiveCopies: z.int().min(1).max(10_000).describe('How often an epoch shows each aneurysm'),
  hardNegativeShare: share.describe('The share of negatives that return to a recent mistake of the network'),
  label: z
    .enum(['sphere', 'sac', 'sac-of-any-size'])
    .describe(
      "sphere labels the whole sphere; sac, its bright part, and leaves its border unjudged; sac-of-any-size also keeps a small sac's label centred, and spreads patches over a large one",
    ),
  warp: warpSchema.describe('Random changes of geometry'),
  look: lookSchema.describe('The largest random changes of intensity, on a scale of 0 to 1; 0 turns one off'),
});

const lossesSchema = z
  .strictObject({
    crossEntropy: weight.describe('Binary cross-entropy'),
    focal: weight.describe('The focal loss'),
    dice: weight.describe('One minus the soft Dice score'),
    kappa: weight.describe("One minus Cohen's kappa of the probabilities"),
    miss: weight.describe('The cross-entropy of aneurysm voxels, averaged by patch'),
    falseAlarm: weight
      .optional()
      .describe('The logarithm of the cross-entropy of the other voxels, summed by patch'),
  })
  .refine((losses) => Object.values(losses).some(Boolean), { error: 'give at least one loss a weight' });

const trainingSchema = z.strictObject({
  losses: lossesSchema.describe('The weight of each term of the loss'),
  focal: z
    .strictObject({
      alpha: share.describe('The weight of aneurysm voxels; the others have 1 - alpha'),
      gamma: weight.describe('How strongly easy voxels are discounted'),
    })
    .describe('The shape of the focal loss'),
  batchSize: z.int().min(1).describe('Patches in a step'),
  ...fitSchemas.fixed.shape,
  normMomentum: share.describe("The share of batch norm's running statistics that a step keeps"),
  outputPrior: z.number().gt(0).lt(1).describe('The probability that the untrained network gives'),
});

const recipeSchema = z.strictObject({
  network: z
    .strictObject({
      baseWidth: z.int().min(1).describe("The first convolution's channels; each level doubles them"),
      levels: z.int().min(1).describe('How many resolutions it has'),
    })
    .describe('The U-Net'),
  processing: processingSchema.describe("How a scan becomes the network's input, in prediction too"),
  threshold: thresholdSchema.describe('The probability from which a voxel belongs to a detection'),
  sampling: samplingSchema.describe('The patches of training'),
  training: trainingSchema.describe('The loss and the updates'),
});

/** Checks a recipe. `z.toJSONSchema` turns it into a JSON Schema that describes each setting. */
export const aneurysmRecipeSchema: z.ZodType<AneurysmRecipe> = recipeSchema;

/**
 * Every setting of training and prediction, as plain data.
 * @interface
 */
export type AneurysmRecipe = z.infer<typeof recipeSchema>;
export type Processing = AneurysmRecipe['processing'];
export type Sampling = AneurysmRecipe['sampling'];

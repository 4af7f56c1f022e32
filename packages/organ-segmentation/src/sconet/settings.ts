import { gridSpan } from '@tomokit/sconet';
import { labelsSchema } from '@tomokit/segmentation/internal';
import { z } from 'zod';
import {
  type Settings,
  count,
  expectedScans,
  fromZero,
  optimisation,
  positive,
  queryDraw,
  risingRange,
} from '../settings.js';

const descriptorCoding = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z
      .literal('truncated')
      .describe("The authors': 127 steps up to each channel's peak in the scan. The network gets raw sizes."),
  }),
  z.strictObject({
    kind: z.literal('root').describe('The signed square root, on a scale that is the same for every scan.'),
    fullScale: positive.describe('The size for which the network gets ±2.'),
  }),
]);

const slidingWindow = z
  .strictObject({
    side: z
      .number()
      .min(0.25)
      .max(gridSpan)
      .describe(
        "In the network's units; the paper has 0.8. A scan no larger than this takes a single window.",
      ),
    axes: z.enum(['xyz', 'z']).describe('The axes that it slides along.'),
    rescaled: z
      .boolean()
      .optional()
      .describe(
        'Whether the network gets the window enlarged to the unit cube, as in the paper. By default not.',
      ),
  })
  .refine(({ axes, rescaled }) => !rescaled || axes === 'xyz', 'a rescaled window needs the axes xyz');

const sconetPreprocessing = z.strictObject({
  hounsfield: expectedScans.shape.hounsfield,
  normaliseNonHounsfield: expectedScans.shape.normaliseNonHounsfield,
  contours: z
    .strictObject({
      varianceMm2: positive.describe('Of the Gaussian blur.'),
      lowThreshold: fromZero.describe(
        'An edge goes on while the blurred gradient is above this, in intensity per voxel.',
      ),
      highThreshold: fromZero.describe('An edge must be above this somewhere.'),
      maxSliceSize: z
        .int()
        .min(1)
        .describe('Axial slices with more voxels than this along x or y are shrunk to it.'),
    })
    .refine((edges) => edges.lowThreshold <= edges.highThreshold, 'lowThreshold is above highThreshold')
    .describe("Canny's edge detection, which gives the points."),
  surf: z
    .strictObject({
      clamp: risingRange.describe('Intensities are clamped to this range.'),
      spacingMm: positive.describe(
        'The scan is resampled to this spacing. Responses are sums over its voxels.',
      ),
      scaleMm: positive.describe(
        "The distance between a point's 10×10×10 samples, and half the side of their wavelets.",
      ),
    })
    .refine(({ spacingMm, scaleMm }) => spacingMm <= scaleMm, 'spacingMm is above scaleMm')
    .describe('The 48 values of 3D SURF that describe each point.'),
  descriptors: descriptorCoding.describe('How descriptors are held in 8 bits.'),
  points: count
    .max(500_000)
    .describe('Contour points that the network sees at once, drawn with replacement.'),
  unitMm: z
    .union([positive, z.literal('fit')])
    .describe("The length that is 1 to the network. With fit it is the scan's longest side."),
  window: slidingWindow
    .nullable()
    .describe(
      'The sliding window. With null, a scan that fits the latent grid is taken whole, and a longer one gets a window of side 1.',
    ),
  trainedOn: expectedScans.shape.trainedOn,
});

const training = z.strictObject({
  ...optimisation.shape,
  pointPool: count.describe(
    'Described contour points kept of each scan, at 52 bytes each. Steps draw from them.',
  ),
  ...queryDraw.shape,
  distortion: fromZero.describe('Positions go through I + distortion · G, with G a standard normal matrix.'),
  shift: fromZero.describe("The deviation of the positions' random shift, in the network's units."),
});

export const sconetPresetSchema = z.strictObject({
  labels: labelsSchema,
  architecture: z
    .strictObject({
      gridSize: z
        .int()
        .describe('Cells along each side of the latent grid, a multiple of 4. The paper has 32 and 64.'),
      width: z.int().describe('Channels of the point features, the latent grid and the decoder.'),
      pooling: z
        .enum(['mean', 'max'])
        .describe("How a cell's points become its feature. The authors' code has mean, their paper max."),
    })
    .describe("SCONet's size."),
  preprocessing: sconetPreprocessing.describe('How a scan becomes points. It is stored with the model.'),
  training: training.describe('How it learns.'),
});

/** How descriptors are held in 8 bits. */
export type DescriptorCoding = Settings<typeof descriptorCoding>;
/**
 * The window in which SCONet sees a large scan.
 * @interface
 */
export type SlidingWindow = Settings<typeof slidingWindow>;
/**
 * How a scan becomes SCONet's input.
 * @interface
 */
export type OrganPreprocessing = Settings<typeof sconetPreprocessing>;
/**
 * How SCONet learns.
 * @interface
 */
export type OrganTraining = Settings<typeof training>;
/**
 * A recipe for SCONet.
 * @interface
 */
export type SconetPreset = Settings<typeof sconetPresetSchema>;

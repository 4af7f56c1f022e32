import { parseSettings } from '@tomokit/model-file/internal';
import { contourDefaults, surfDefaults } from '@tomokit/pointcloud-features';
import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { z } from 'zod';
import { baselinePresets } from './baselines/presets.js';
import {
  type BaselinePreset,
  type ImpulsePreset,
  type UNetPreset,
  impulsePresetSchema,
  unetPresetSchema,
} from './baselines/settings.js';
import { implicitPreset } from './implicit/preset.js';
import { type ImplicitPreset, implicitPresetSchema } from './implicit/settings.js';
import { organNames } from './organ-names.js';
import { type SconetPreset, sconetPresetSchema } from './sconet/settings.js';

/** A whole recipe, as plain data. */
export type OrganPreset = SconetPreset | BaselinePreset | ImplicitPreset;

/** Every setting of a recipe, with its description: for SCONet, the paper's U-Nets, ImPulSe or the implicit U-Net. */
export const organPresetSchema: z.ZodUnion<readonly z.ZodType<OrganPreset>[]> = z.union([
  sconetPresetSchema,
  unetPresetSchema,
  impulsePresetSchema,
  implicitPresetSchema,
]);

export const isImplicit = (preset: OrganPreset): preset is ImplicitPreset =>
  'kind' in preset.architecture && preset.architecture.kind === 'implicit-unet';
export const isBaseline = (preset: OrganPreset): preset is BaselinePreset =>
  'kind' in preset.architecture && !isImplicit(preset);

const paper: SconetPreset = {
  labels: organNames,
  architecture: { gridSize: 32, width: 32, pooling: 'mean' },
  preprocessing: {
    hounsfield: true,
    normaliseNonHounsfield: true,
    contours: contourDefaults,
    surf: surfDefaults,
    descriptors: { kind: 'truncated' },
    points: 50_000,
    unitMm: 400,
    window: null,
  },
  training: {
    stepsForOneScan: 300,
    cohortExponent: 1,
    rate: 1e-4,
    schedule: 'constant',
    weightDecay: 0,
    pointPool: 200_000,
    queries: 50_000,
    surfaceShare: 0,
    surfaceSpreadsMm: [4, 16],
    distortion: 0.1,
    shift: 0.1,
  },
};

const quick: SconetPreset = {
  ...paper,
  preprocessing: {
    ...paper.preprocessing,
    descriptors: { kind: 'root', fullScale: 4000 },
    points: 32_768,
    window: { side: 1, axes: 'z' },
  },
  training: {
    ...paper.training,
    stepsForOneScan: 400,
    cohortExponent: 0.75,
    rate: 2e-3,
    schedule: 'cosine',
    weightDecay: 0.01,
    pointPool: 100_000,
    queries: 16_384,
    surfaceShare: 0.6,
    distortion: 0.05,
    shift: 0.05,
  },
};

const tiny: SconetPreset = {
  ...quick,
  architecture: { gridSize: 16, width: 16, pooling: 'mean' },
  preprocessing: { ...quick.preprocessing, surf: { ...surfDefaults, spacingMm: 1 }, points: 8192 },
  training: {
    ...quick.training,
    stepsForOneScan: 500,
    cohortExponent: 0.25,
    rate: 4e-3,
    pointPool: 20_000,
    queries: 4096,
    distortion: 0.03,
    shift: 0.02,
  },
};

export function inPaperWindows(preset: SconetPreset): SconetPreset {
  const window = { side: 0.8, axes: 'xyz', rescaled: true } as const;
  return { ...preset, preprocessing: { ...preset.preprocessing, window } };
}

const paper64: SconetPreset = { ...paper, architecture: { ...paper.architecture, gridSize: 64 } };

const sconetPresets = {
  paper,
  'paper-64': paper64,
  sconet: quick,
  tiny,
  'paper-window': inPaperWindows(paper),
  'paper-64-window': inPaperWindows(paper64),
};

/** The presets of SCONet. */
export type OrganPresetName = 'paper' | 'paper-64' | 'sconet' | 'tiny' | 'paper-window' | 'paper-64-window';
/** The presets of the networks that its paper compares it with. */
export type BaselinePresetName = `${'unet-2d' | 'unet-3d' | 'impulse'}${'' | '-tiny'}`;

/** `paper` and `paper-64` are the authors' models A and B. `sconet` learns far sooner, and `tiny` is for trials. `default`, an implicit U-Net, is the most accurate. */
export const organPresets: Readonly<
  Record<'default', ImplicitPreset> &
    Record<OrganPresetName, SconetPreset> &
    Record<Extract<BaselinePresetName, `unet${string}`>, UNetPreset> &
    Record<Extract<BaselinePresetName, `impulse${string}`>, ImpulsePreset>
> = {
  default: implicitPreset,
  ...sconetPresets,
  ...baselinePresets,
};

/** The choice of a recipe. */
export interface OrganPresetOptions {
  /** A name or a whole recipe. Default `default`. */
  readonly preset?: 'default' | OrganPresetName | BaselinePresetName | OrganPreset;
  /** The name of each label value, from 0, the background. Default: the preset's. */
  readonly labels?: readonly string[];
}

/** The branch of the schema that a recipe means. The union's own error would not name the setting at fault. */
function schemaOf({ architecture }: OrganPreset): z.ZodType<OrganPreset> {
  const { kind } = Object(architecture) as { kind?: unknown };
  if (kind === undefined) return sconetPresetSchema;
  if (kind === 'implicit-unet') return implicitPresetSchema;
  return kind === 'impulse' ? impulsePresetSchema : unetPresetSchema;
}

/** A checked copy of the recipe that the options ask for. */
export function resolvePreset({ preset = 'default', labels }: OrganPresetOptions): OrganPreset {
  if (typeof preset === 'string' && !Object.hasOwn(organPresets, preset)) {
    const names = Object.keys(organPresets).join(', ');
    throw new TomokitError('bad-argument', `there is no organ preset "${preset}": choose from ${names}`);
  }
  if (!preset) throw wrongArgument(preset, 'the preset', 'a name or a recipe');
  const recipe = typeof preset === 'string' ? organPresets[preset] : preset;
  return parseSettings(schemaOf(recipe), { ...recipe, labels: labels ?? recipe.labels }, 'the preset');
}

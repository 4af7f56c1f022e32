import { contourDefaults, surfDefaults } from '@tomokit/pointcloud-features';
import { TomokitError } from '@tomokit/volume';
import { type OrganPreset, parsePreset } from './settings.js';

/** The labels of AbdomenCT-1K, by value. */
export const organNames: readonly string[] = ['background', 'liver', 'kidneys', 'spleen', 'pancreas'];

const paper: OrganPreset = {
  labels: organNames,
  architecture: { gridSize: 32, width: 32, pooling: 'mean' },
  preprocessing: {
    hounsfield: true,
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

const quick: OrganPreset = {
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

const tiny: OrganPreset = {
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

export type OrganPresetName = 'paper' | 'paper-64' | 'default' | 'tiny';

/** `paper` and `paper-64` are the authors' models A and B. `default` learns far sooner; `tiny` is for trials. */
export const organPresets: Readonly<Record<OrganPresetName, OrganPreset>> = {
  paper,
  'paper-64': { ...paper, architecture: { ...paper.architecture, gridSize: 64 } },
  default: quick,
  tiny,
};

export interface PresetOptions {
  /** A name or a whole recipe. Default `default`. */
  readonly preset?: OrganPresetName | OrganPreset;
  /** The name of each label value, from 0, the background. Default: the preset's. */
  readonly labels?: readonly string[];
}

/** A checked copy of the recipe that the options ask for. */
export function resolvePreset({ preset = 'default', labels }: PresetOptions): OrganPreset {
  if (typeof preset === 'string' && !Object.hasOwn(organPresets, preset)) {
    const names = Object.keys(organPresets).join(', ');
    throw new TomokitError('bad-argument', `there is no organ preset "${preset}": choose from ${names}`);
  }
  const recipe = typeof preset === 'string' ? organPresets[preset] : preset;
  return parsePreset({ ...recipe, labels: labels ?? recipe.labels });
}

import { parseSettings } from '@tomokit/model-file/internal';
import { configNamed } from '@tomokit/training/internal';
import { type AneurysmRecipe, aneurysmRecipeSchema } from './recipe.js';

const published: AneurysmRecipe = {
  network: { baseWidth: 32, levels: 4 },
  processing: {
    skullStrip: 'paper',
    scaling: 'min-max',
    voxelMm: 0.4,
    shapeScalesMm: [],
    contextVoxels: 0,
    tileVoxels: 48,
    marginVoxels: 8,
    minVolumeMm3: 0,
  },
  threshold: 0.5,
  sampling: {
    patchVoxels: 48,
    storedVoxelMm: 0,
    storedBits: 16,
    centres: {
      vesselCount: 100,
      parenchymaCount: 100,
      spacingMm: 20,
      avoidMm: 20,
      vesselPercentile: 95,
      parenchymaPercentiles: [20, 80],
    },
    positiveCopies: 50,
    hardNegativeShare: 0,
    label: 'sphere',
    warp: {
      shiftMm: 10,
      rotation: 'angles',
      displacementMm: 4,
      negativeDisplacementMm: 0,
      zoom: 1,
      mirror: false,
    },
    look: { contrast: 0, gamma: 0, unevenness: 0, offset: 0, texture: 0, noise: 0, blur: 0 },
  },
  training: {
    losses: { crossEntropy: 1, focal: 0, dice: 0, kappa: 0, miss: 0 },
    focal: { alpha: 0.8, gamma: 2 },
    batchSize: 10,
    duration: 100,
    durationUnit: 'epochs',
    rate: 1e-4,
    schedule: 'constant',
    // Keras's defaults, which the paper used.
    adam: { beta1: 0.9, beta2: 0.999, epsilon: 1e-7 },
    weightDecay: 0,
    normMomentum: 0.99,
    outputPrior: 0.5,
  },
};

const paper: AneurysmRecipe = {
  ...published,
  training: { ...published.training, validation: { holdOut: false, keep: 'last' } },
};

const standard: AneurysmRecipe = {
  network: { baseWidth: 8, levels: 2 },
  processing: {
    skullStrip: 'default',
    scaling: 'vessel-contrast',
    voxelMm: 0.7,
    shapeScalesMm: [0.6, 1.2, 2.2],
    contextVoxels: 4,
    tileVoxels: 64,
    marginVoxels: 8,
    minVolumeMm3: 8,
  },
  threshold: 0.7,
  sampling: {
    patchVoxels: 16,
    storedVoxelMm: 0.5,
    storedBits: 8,
    centres: {
      vesselCount: 150,
      parenchymaCount: 6,
      spacingMm: 7,
      avoidMm: 6,
      vesselPercentile: 99,
      parenchymaPercentiles: [5, 99],
    },
    positiveCopies: 75,
    hardNegativeShare: 0.5,
    label: 'sac',
    warp: {
      shiftMm: 3,
      rotation: 'uniform',
      displacementMm: 1.2,
      negativeDisplacementMm: 1.2,
      zoom: 1.25,
      mirror: true,
    },
    look: {
      contrast: 0.3,
      gamma: 0.25,
      unevenness: 0.2,
      offset: 0.03,
      texture: 0.03,
      noise: 0.02,
      blur: 0.15,
    },
  },
  training: {
    ...published.training,
    losses: { crossEntropy: 20, focal: 0, dice: 0.5, kappa: 0, miss: 0.6 },
    batchSize: 16,
    duration: 8000,
    durationUnit: 'steps',
    rate: 8e-3,
    schedule: 'cosine',
    weightDecay: 0.02,
    normMomentum: 0.97,
    outputPrior: 0.01,
  },
};

const large: AneurysmRecipe = {
  ...standard,
  network: { baseWidth: 16, levels: 2 },
  processing: {
    ...standard.processing,
    voxelMm: 0.55,
    shapeScalesMm: [0.55, 1.1, 2],
    pooled: true,
    tileVoxels: 96,
    marginVoxels: 12,
    minVolumeMm3: 2,
  },
  sampling: {
    ...standard.sampling,
    patchVoxels: 24,
    storedVoxelMm: 0.45,
    label: 'sac-of-any-size',
    warp: { ...standard.sampling.warp, shiftMm: 3.5 },
  },
  training: {
    ...standard.training,
    losses: { crossEntropy: 2, focal: 0, dice: 0.1, kappa: 0, miss: 0.7, falseAlarm: 0.5 },
    duration: 4000,
    optimiser: 'muon',
    rate: 4e-3,
    weightDecay: 0.05,
  },
};

const tiny: AneurysmRecipe = {
  ...standard,
  threshold: 0.75,
  processing: {
    ...standard.processing,
    voxelMm: 1,
    shapeScalesMm: [1, 2],
    contextVoxels: 3,
    tileVoxels: 54,
    marginVoxels: 7,
    minVolumeMm3: 10,
  },
  sampling: {
    ...standard.sampling,
    patchVoxels: 12,
    storedVoxelMm: 0.7,
    centres: { ...standard.sampling.centres, vesselCount: 60 },
    positiveCopies: 50,
  },
  training: { ...standard.training, batchSize: 8, duration: 500, rate: 1e-2, normMomentum: 0.9 },
};

/**
 * The built-in configurations, by name. `paper` is that of Assis et al.; `default` learns from dozens of
 * aneurysms in minutes on a CPU; `large`, which trained the starter model, needs hundreds; `tiny` is for
 * phantoms.
 */
export const aneurysmPresets: Readonly<Record<AneurysmPresetName, AneurysmRecipe>> = {
  paper,
  default: standard,
  large,
  tiny,
};

/** The keys of `aneurysmPresets`. */
export type AneurysmPresetName = 'paper' | 'default' | 'large' | 'tiny';

/** A checked copy of a named preset or of a recipe. */
export function resolveRecipe(preset: AneurysmPresetName | AneurysmRecipe): AneurysmRecipe {
  return parseSettings(aneurysmRecipeSchema, configNamed(preset, aneurysmPresets), 'the recipe');
}

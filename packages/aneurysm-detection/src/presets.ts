import { parseSettings } from '@tomokit/model-file';
import { TomokitError } from '@tomokit/volume';
import { type AneurysmRecipe, recipeSchema } from './recipe.js';

const paper: AneurysmRecipe = {
  network: { baseWidth: 32, levels: 4 },
  processing: {
    skullStrip: 'paper',
    scaling: 'min-max',
    voxelMm: 0.4,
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
    labelMarginMm: 0,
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
    losses: { crossEntropy: 1, focal: 0, dice: 0, kappa: 0 },
    batchSize: 10,
    duration: 100,
    durationUnit: 'epochs',
    rate: 1e-4,
    schedule: 'constant',
    weightDecay: 0,
    normMomentum: 0.99,
    outputPrior: 0.5,
  },
};

const standard: AneurysmRecipe = {
  network: { baseWidth: 8, levels: 3 },
  processing: {
    skullStrip: 'default',
    scaling: 'vessel-contrast',
    voxelMm: 0.8,
    tileVoxels: 64,
    marginVoxels: 8,
    minVolumeMm3: 8,
  },
  threshold: 0.5,
  sampling: {
    patchVoxels: 24,
    storedVoxelMm: 0.55,
    storedBits: 8,
    centres: {
      vesselCount: 60,
      parenchymaCount: 4,
      spacingMm: 8,
      avoidMm: 8,
      vesselPercentile: 99,
      parenchymaPercentiles: [5, 99],
    },
    positiveCopies: 45,
    hardNegativeShare: 0.5,
    labelMarginMm: 0.5,
    warp: {
      shiftMm: 4,
      rotation: 'uniform',
      displacementMm: 1.5,
      negativeDisplacementMm: 1.5,
      zoom: 1.25,
      mirror: true,
    },
    look: {
      contrast: 0.3,
      gamma: 0.35,
      unevenness: 0.25,
      offset: 0.04,
      texture: 0.06,
      noise: 0.04,
      blur: 0.2,
    },
  },
  training: {
    losses: { crossEntropy: 5, focal: 0, dice: 1, kappa: 0 },
    batchSize: 8,
    duration: 3000,
    durationUnit: 'steps',
    rate: 3e-3,
    schedule: 'cosine',
    weightDecay: 0.01,
    normMomentum: 0.97,
    outputPrior: 0.01,
  },
};

const tiny: AneurysmRecipe = {
  ...standard,
  network: { baseWidth: 4, levels: 3 },
  processing: { ...standard.processing, voxelMm: 1 },
  sampling: { ...standard.sampling, patchVoxels: 16, warp: { ...standard.sampling.warp, shiftMm: 3 } },
  training: { ...standard.training, duration: 600, rate: 6e-3, normMomentum: 0.9 },
};

/** `paper` is the recipe of Assis et al.; `default` learns in minutes on a CPU; `tiny` is for phantoms. */
export const aneurysmPresets = { paper, default: standard, tiny } as const;
export type AneurysmPresetName = keyof typeof aneurysmPresets;

/** A checked copy of a named preset or of a recipe. */
export function resolveRecipe(preset: AneurysmPresetName | AneurysmRecipe): AneurysmRecipe {
  if (typeof preset === 'string' && !Object.hasOwn(aneurysmPresets, preset)) {
    const names = Object.keys(aneurysmPresets).join(', ');
    throw new TomokitError('bad-argument', `there is no aneurysm preset "${preset}": choose from ${names}`);
  }
  return parseSettings(
    recipeSchema,
    typeof preset === 'string' ? aneurysmPresets[preset] : preset,
    'the recipe',
  );
}

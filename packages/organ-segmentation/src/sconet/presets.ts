import { contourDefaults, surfDefaults } from '@tomokit/pointcloud-features';
import { organNames } from '../organ-names.js';
import type { SconetPreset } from './settings.js';

const published: SconetPreset = {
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

const paper: SconetPreset = {
  ...published,
  training: { ...published.training, validation: { holdOut: false } },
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
    ...published.training,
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

export const sconetPresets = {
  paper,
  'paper-64': paper64,
  sconet: quick,
  tiny,
  'paper-window': inPaperWindows(paper),
  'paper-64-window': inPaperWindows(paper64),
};

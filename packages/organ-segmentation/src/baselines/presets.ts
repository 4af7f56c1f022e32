import type { ImpulsePreset, SwinPreset, UNetPreset } from './settings.js';
import { organNames } from '../organ-names.js';

const sharedTraining = {
  cohortExponent: 1,
  rate: 1e-4,
  schedule: 'constant',
  weightDecay: 0,
  organShare: 0.33,
  shiftMm: 8,
} as const;

const paperTraining = { ...sharedTraining, validation: { holdOut: false } };

const unet3d: UNetPreset = {
  labels: organNames,
  architecture: { kind: 'unet-3d', width: 32, levels: 4 },
  preprocessing: {
    hounsfield: true,
    normaliseNonHounsfield: true,
    clamp: [-256, 256],
    spacingMm: [1.6, 1.6, 2.5],
    patchVoxels: [256, 256, 32],
    marginVoxels: [16, 16, 4],
  },
  // The paper's 30 epochs: three batches cover a scan of 200 slices.
  training: { ...paperTraining, stepsForOneScan: 90, loss: 'dice', batchSize: 2 },
};

const unet2d: UNetPreset = {
  ...unet3d,
  architecture: { ...unet3d.architecture, kind: 'unet-2d' },
  preprocessing: { ...unet3d.preprocessing, marginVoxels: [16, 16, 1] },
  training: { ...unet3d.training, batchSize: 64 },
};

const swin: SwinPreset = {
  labels: organNames,
  architecture: { kind: 'swin-unetr-v2', width: 24, levels: 4 },
  preprocessing: { ...unet3d.preprocessing, patchVoxels: [96, 96, 96], marginVoxels: [8, 8, 8] },
  // The paper's 100 epochs: 14 patches hold as many voxels as an epoch of the 3D U-Net.
  training: { ...paperTraining, stepsForOneScan: 1400, batchSize: 1 },
};

const impulse: ImpulsePreset = {
  labels: organNames,
  architecture: { kind: 'impulse', width: 64, levels: 4 },
  preprocessing: {
    ...unet3d.preprocessing,
    spacingMm: [3.2, 3.2, 3.2],
    patchVoxels: [128, 128, 128],
    marginVoxels: [16, 16, 16],
  },
  training: {
    ...paperTraining,
    stepsForOneScan: 50,
    queries: 50_000,
    surfaceShare: 0,
    surfaceSpreadsMm: [4, 16],
  },
};

const tinyTraining = {
  ...sharedTraining,
  stepsForOneScan: 500,
  cohortExponent: 0.25,
  rate: 4e-3,
  schedule: 'cosine',
  weightDecay: 0.01,
  organShare: 0.67,
} as const;

const tinyUnet3d: UNetPreset = {
  labels: organNames,
  architecture: { kind: 'unet-3d', width: 16, levels: 4 },
  preprocessing: {
    ...unet3d.preprocessing,
    spacingMm: [6, 6, 6],
    patchVoxels: [48, 48, 16],
    marginVoxels: [4, 4, 2],
  },
  training: { ...tinyTraining, batchSize: 1 },
};

const tinyUnet2d: UNetPreset = {
  ...tinyUnet3d,
  architecture: { kind: 'unet-2d', width: 8, levels: 4 },
  preprocessing: { ...tinyUnet3d.preprocessing, patchVoxels: [64, 64, 16], marginVoxels: [4, 4, 1] },
  training: { ...tinyTraining, batchSize: 8 },
};

const tinySwin: SwinPreset = {
  labels: organNames,
  architecture: { ...swin.architecture, width: 12 },
  preprocessing: { ...tinyUnet3d.preprocessing, patchVoxels: [64, 32, 32] },
  training: tinyUnet3d.training,
};

const tinyImpulse: ImpulsePreset = {
  labels: organNames,
  architecture: { kind: 'impulse', width: 16, levels: 3 },
  preprocessing: {
    ...impulse.preprocessing,
    spacingMm: [8, 8, 8],
    patchVoxels: [48, 48, 48],
    marginVoxels: [4, 4, 4],
  },
  training: { ...tinyTraining, queries: 4096, surfaceShare: 0.6, surfaceSpreadsMm: [4, 16] },
};

export const unetPresets = {
  'unet-2d': unet2d,
  'unet-3d': unet3d,
  'unet-2d-tiny': tinyUnet2d,
  'unet-3d-tiny': tinyUnet3d,
};
export const swinPresets = { 'swin-unetr-v2': swin, 'swin-unetr-v2-tiny': tinySwin };
export const impulsePresets = { impulse, 'impulse-tiny': tinyImpulse };

// The networks that SCONet's paper compares it with, on patches of a CT.
import {
  Baseline,
  type BaselineConfig,
  checkPatchSize,
  initBaselineWeights,
  parseBaselineConfig,
} from '@tomokit/sconet';
import { hostShare, refuseBeyond } from '@tomokit/training/internal';
import { voxelCount, withSpacing } from '@tomokit/volume';
import { organMethod } from '../organ-method.js';
import type { OrganParts } from '../parts.js';
import { uprightGrid } from '../upright.js';
import { labelWithBaseline } from './label.js';
import { baselineGraph } from './onnx.js';
import { logitsOf, passInParts } from './passes.js';
import { impulsePresets, unetPresets } from './presets.js';
import { type PatchSample, preparePatches } from './samples.js';
import { type BaselinePreset, impulsePresetSchema, unetPresetSchema } from './settings.js';

/** For each voxel of a patch and each channel of the network's `width`, as measured on the simd backend. */
const bytesToPredict = { 'unet-2d': 28, 'unet-3d': 28, impulse: 5 };
const bytesToLearn = { 'unet-2d': 150, 'unet-3d': 82, impulse: 18 };
const bytesPerLogit = 25;

type Parts = OrganParts<BaselinePreset, BaselineConfig, Baseline, PatchSample>;

const shared: Omit<Parts, 'name' | 'kinds' | 'schema' | 'presets'> = {
  parseNetwork(architecture, { patchVoxels }) {
    const config = parseBaselineConfig(architecture);
    checkPatchSize(config, patchVoxels);
    return config;
  },
  initWeights: initBaselineWeights,
  createNetwork: (config, weights) => new Baseline(config, weights),
  graph: baselineGraph,
  prepare: async (source, preset, { cache, signal }) => ({
    draw: await preparePatches(source, preset, { cache, signal }),
  }),
  checkMemory({ labels, architecture: { kind, width }, preprocessing, training }, options) {
    const [nx, ny, nz] = preprocessing.patchVoxels;
    const voxels = nx * ny * (kind === 'unet-2d' ? 1 : nz);
    const scored = 'batchSize' in training ? training.batchSize * voxels : training.queries;
    const bytes = bytesToLearn[kind] * width * voxels + bytesPerLogit * scored * labels.length;
    refuseBeyond(hostShare() * bytes, `a step of ${kind}`, 'lower its patchVoxels or width', options);
  },
  logitsOf,
  passInParts,
  bytesToLabel({ config, preprocessing }, members, scan) {
    const voxels = voxelCount({ size: preprocessing.patchVoxels });
    const atOnce = config.kind === 'unet-2d' ? (2 * voxels) / preprocessing.patchVoxels[2] : voxels;
    return [
      voxelCount(withSpacing(uprightGrid(scan), preprocessing.spacingMm)),
      bytesToPredict[config.kind] * config.width * atOnce + 4 * members * config.classes * voxels,
    ];
  },
  label: (networks, { preprocessing }, ...job) => labelWithBaseline(networks, preprocessing, ...job),
};

export const unetMethod = organMethod<BaselinePreset, BaselineConfig, Baseline, PatchSample>({
  ...shared,
  name: 'baseline-unet',
  kinds: ['unet-2d', 'unet-3d'],
  schema: unetPresetSchema,
  presets: unetPresets,
});

export const impulseMethod = organMethod<BaselinePreset, BaselineConfig, Baseline, PatchSample>({
  ...shared,
  name: 'impulse',
  kinds: ['impulse'],
  schema: impulsePresetSchema,
  presets: impulsePresets,
});

// The networks that SCONet's paper compares it with, on patches of a CT.
import {
  Baseline,
  type BaselineConfig,
  type NetworkCost,
  checkPatchSize,
  describeBaseline,
  initBaselineWeights,
  networkCost,
  parseBaselineConfig,
} from '@tomokit/networks';
import { type Vec3, voxelCount, withSpacing } from '@tomokit/volume';
import { organMethod } from '../organ-method.js';
import type { OrganParts } from '../parts.js';
import { uprightGrid } from '../upright.js';
import { labelWithBaseline } from './label.js';
import { baselineGraph } from './onnx.js';
import { logitsOf, passInParts, voxelsInPart } from './passes.js';
import { impulsePresets, unetPresets } from './presets.js';
import { type PatchSample, preparePatches } from './samples.js';
import { type BaselinePreset, impulsePresetSchema, unetPresetSchema } from './settings.js';

/** The loss holds the logits, probabilities, labels and their products, and a gradient. */
const bytesPerLogit = 6 * 4;

/** A U-Net's cost for as many patches or slices as it takes at once, or ImPulSe's for one patch. */
function costOf(
  config: BaselineConfig,
  [nx, ny, nz]: Vec3,
  { samples = 1, queries = 1, members = 1 },
): NetworkCost {
  const description = describeBaseline(config);
  if (config.kind === 'impulse')
    return networkCost(description, { image: [1, nz, ny, nx, 1], queries: [queries, 3] }, { members });
  const depth = config.kind === 'unet-2d' ? 1 : nz;
  const atOnce = Math.min(samples, Math.ceil(voxelsInPart / (depth * ny * nx)));
  return networkCost(description, { image: [atOnce, depth, ny, nx, 1] }, { members });
}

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
  bytesToLearn({ labels, architecture, preprocessing: { patchVoxels }, training }) {
    const voxels = voxelCount({ size: patchVoxels }) / (architecture.kind === 'unet-2d' ? patchVoxels[2] : 1);
    const [samples, scored] =
      'batchSize' in training ? [training.batchSize, training.batchSize * voxels] : [1, training.queries];
    const config = { ...architecture, classes: labels.length };
    const { trainBytes } = costOf(config, patchVoxels, { samples, queries: scored });
    return trainBytes + bytesPerLogit * scored * labels.length;
  },
  logitsOf,
  passInParts,
  bytesToLabel({ config, preprocessing: { patchVoxels, spacingMm } }, members, scan) {
    const { predictBytes } = costOf(config, patchVoxels, {
      samples: config.kind === 'unet-2d' ? patchVoxels[2] : 1,
      members,
    });
    const logits = 4 * members * config.classes * voxelCount({ size: patchVoxels });
    return [voxelCount(withSpacing(uprightGrid(scan), spacingMm)), predictBytes + logits];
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

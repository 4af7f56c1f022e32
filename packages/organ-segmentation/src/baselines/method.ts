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
import { planTiles } from '@tomokit/patch-sampler';
import { type Vec3, voxelCount, withSpacing } from '@tomokit/volume';
import { organMethod } from '../organ-method.js';
import type { OrganParts } from '../parts.js';
import { uprightGrid } from '../upright.js';
import { labelWithBaseline } from './label.js';
import { baselineGraph } from './onnx.js';
import { logitsOf, passInParts, voxelsInPart } from './passes.js';
import { impulsePresets, swinPresets, unetPresets } from './presets.js';
import { type PatchSample, preparePatches } from './samples.js';
import { type BaselinePreset, impulsePresetSchema, swinPresetSchema, unetPresetSchema } from './settings.js';

/** The cost of resampling and labelling one voxel, as multiply-adds, while predictions are still noisy. */
const workPerVoxel = 15_000;

const depthOf = ({ kind }: { kind: string }, patchVoxels: Vec3) => (kind === 'unet-2d' ? 1 : patchVoxels[2]);

/** A U-Net's cost for as many patches or slices as it takes at once, or ImPulSe's for one patch. */
function costOf(
  config: BaselineConfig,
  patchVoxels: Vec3,
  { samples = 1, queries = 1, members = 1 },
): NetworkCost {
  const [description, [nx, ny, nz]] = [describeBaseline(config), patchVoxels];
  if (config.kind === 'impulse')
    return networkCost(description, { image: [1, nz, ny, nx, 1], queries: [queries, 3] }, { members });
  const depth = depthOf(config, patchVoxels);
  const atOnce = Math.min(samples, Math.ceil(voxelsInPart / (depth * ny * nx)));
  return networkCost(description, { image: [atOnce, depth, ny, nx, 1] }, { members });
}

type Parts = OrganParts<BaselinePreset, BaselineConfig, Baseline, PatchSample>;

const shared: Omit<Parts, 'name' | 'kinds' | 'schema' | 'presets' | 'head'> = {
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
  costOfStep({ labels, architecture, preprocessing: { patchVoxels }, training }) {
    const config = { ...architecture, classes: labels.length };
    if ('queries' in training) return { ...costOf(config, patchVoxels, training), rows: training.queries };
    const { batchSize } = training;
    return {
      trainBytes: costOf(config, patchVoxels, { samples: batchSize }).trainBytes,
      multiplyAdds: batchSize * costOf(config, patchVoxels, {}).multiplyAdds,
      rows: batchSize * patchVoxels[0] * patchVoxels[1] * depthOf(config, patchVoxels),
    };
  },
  logitsOf,
  bytesToLabel({ config, preprocessing: { patchVoxels, spacingMm } }, members, scan) {
    const { predictBytes } = costOf(config, patchVoxels, {
      samples: config.kind === 'unet-2d' ? patchVoxels[2] : 1,
      members,
    });
    const logits = 4 * members * config.classes * voxelCount({ size: patchVoxels });
    return [voxelCount(withSpacing(uprightGrid(scan), spacingMm)), predictBytes + logits];
  },
  workToLabel(
    { architecture, preprocessing: { patchVoxels, marginVoxels, spacingMm }, training },
    scan,
    pass,
  ) {
    const tiling = { tileVoxels: patchVoxels, marginVoxels, keepInside: true };
    const samples =
      (planTiles(withSpacing(scan, spacingMm).size, tiling).length * patchVoxels[2]) /
      depthOf(architecture, patchVoxels);
    return {
      scan:
        (samples * pass) / ('batchSize' in training ? training.batchSize : 1) +
        workPerVoxel * voxelCount(scan),
    };
  },
  label: (networks, { preprocessing }, ...job) => labelWithBaseline(networks, preprocessing, ...job),
};

export const unetMethod = organMethod<BaselinePreset, BaselineConfig, Baseline, PatchSample>({
  ...shared,
  name: 'baseline-unet',
  kinds: ['unet-2d', 'unet-3d'],
  schema: unetPresetSchema,
  presets: unetPresets,
  head: 'unet.output',
  passInParts,
});

export const swinMethod = organMethod<BaselinePreset, BaselineConfig, Baseline, PatchSample>({
  ...shared,
  name: 'swin-unetr-v2',
  kinds: ['swin-unetr-v2'],
  schema: swinPresetSchema,
  presets: swinPresets,
  head: 'out.conv.conv',
  passInParts,
});

export const impulseMethod = organMethod<BaselinePreset, BaselineConfig, Baseline, PatchSample>({
  ...shared,
  name: 'impulse',
  kinds: ['impulse'],
  schema: impulsePresetSchema,
  presets: impulsePresets,
  head: 'decoder.output',
});

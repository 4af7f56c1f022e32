import { existsSync, readFileSync } from 'node:fs';
import { type AneurysmPresetName, aneurysmPresets, initAneurysmModel } from '@tomokit/aneurysm-detection';
import { type OrganPresetName, organPresets } from '@tomokit/organ-segmentation';
import type { UNetConfig } from '@tomokit/unet3d';
import * as inputs from '../inputs.js';
import { type Settings, type Side, type Workload, type Workloads, node, python } from '../workload.js';

const flags = existsSync('/proc/cpuinfo') ? readFileSync('/proc/cpuinfo', 'utf8') : '';

/** Without the instructions, PyTorch emulates bf16 and takes minutes. With AMX it is beyond any fp32 kernel. */
function inBf16(task: `${string}.${string}`, target: number): Side[] {
  const options = {
    settings: { bf16: true },
    target: flags.includes('amx_bf16') ? null : target,
    tolerance: 0.1,
  };
  return flags.includes('avx512_bf16') ? [python('PyTorch bf16', task, options)] : [];
}

export function unetOf(preset: AneurysmPresetName): UNetConfig {
  const recipe = aneurysmPresets[preset];
  // The smallest network is quick to make, and has the same input.
  const { metadata } = initAneurysmModel({ preset: { ...recipe, network: { baseWidth: 1, levels: 1 } } });
  return { ...metadata.architecture, ...recipe.network } as UNetConfig;
}

const stepOf = (preset: AneurysmPresetName): number => (aneurysmPresets[preset].processing.pooled ? 2 : 1);

/** The side of what the network sees of a tile. */
export function tileSide(preset: AneurysmPresetName): number {
  const { tileVoxels, contextVoxels } = aneurysmPresets[preset].processing;
  return (tileVoxels - 2 * contextVoxels) / stepOf(preset);
}

export function tileSettings(preset: AneurysmPresetName, side = tileSide(preset)): Settings {
  const network = unetOf(preset);
  const { marginVoxels, contextVoxels } = aneurysmPresets[preset].processing;
  return {
    network,
    weights: inputs.unetWeights(network),
    noise: inputs.noise({ x: [1, side, side, side, network.inputChannels] }),
    marginVoxels: Math.floor((marginVoxels - contextVoxels) / stepOf(preset)),
  };
}

/** Adam's first steps follow the sign of gradients that are only rounding noise. */
export const lossTolerance = 2e-3;

export function unetStep(preset: AneurysmPresetName): Omit<Workload, 'title'> {
  const network = unetOf(preset);
  const noise = inputs.noise({ x: [2, 16, 16, 16, network.inputChannels], y: [2, 16, 16, 16, 1] });
  const weights = inputs.unetWeights(network);
  return {
    ours: 'unetStep',
    rivals: [python('PyTorch', 'unet.step')],
    settings: { recipe: aneurysmPresets[preset], scan: inputs.smallHead, network, weights, noise },
    target: 3,
    tolerance: lossTolerance,
  };
}

function sconetStep(preset: OrganPresetName): Workload {
  const recipe = organPresets[preset];
  const model = inputs.untrainedOrganModel(preset);
  return {
    title: `SCONet training step, grid ${recipe.architecture.gridSize}, with sampling`,
    ours: 'sconetStep',
    rivals: [python('PyTorch', 'sconet.step')],
    settings: { recipe, model, cloud: inputs.cloud, scan: inputs.smallCt, labels: inputs.smallOrgans },
    target: 3,
    tolerance: lossTolerance,
    warmUps: 1,
  };
}

function swin(): Pick<Workload, 'settings' | 'target' | 'warmUps'> {
  const { labels, architecture, preprocessing, training } = organPresets['swin-unetr-v2'];
  const [model, noise] = [
    inputs.untrainedOrganModel('swin-unetr-v2'),
    inputs.noise({ x: [1, ...preprocessing.patchVoxels, 1] }),
  ];
  const settings = { model, noise, classes: labels.length, width: architecture.width, rate: training.rate };
  return { settings, target: 1.5, warmUps: 1 };
}

export const stockTfjs = node('stock tfjs', 'stockTile', { backend: 'wasm', target: null, once: true });
export const tilePeers = [
  python('PyTorch', 'unet.tile'),
  node('onnxruntime-node', 'onnxTile', { backend: 'cpu' }),
];
const withStock = [
  ...tilePeers,
  // A whole tile would take it minutes. Its result is checked in `backends-tile`.
  { ...stockTfjs, settings: { sampleSide: 16 }, tolerance: null },
];

const segmentSettings = { scan: inputs.ct, model: inputs.organModel, cloud: inputs.cloud };
const networkAlone = python('PyTorch, network alone, 256×256×100', 'sconet.predict', {
  settings: { size: [256, 256, 100] },
});

export const networks: Workloads = {
  'tile-paper': {
    title: "One tile of the paper's U-Net",
    ours: 'tile',
    rivals: [...withStock, ...inBf16('unet.tile', 2.5)],
    settings: tileSettings('paper'),
    target: flags.includes('avx512f') ? 6.5 : 8,
    warmUps: 3,
  },
  'tile-default': {
    title: "One tile of the `default` preset's U-Net",
    ours: 'tile',
    rivals: withStock,
    settings: tileSettings('default'),
    target: 3,
    warmUps: 1,
    calls: 3,
  },
  detect: {
    title: '`tomokit detect`, paper-size model, whole process',
    ours: 'detect',
    rivals: [python('MONAI, sliding window alone', 'unet.sliding_window')],
    settings: { scan: inputs.head, sample: inputs.fourTiles, model: inputs.aneurysmModel },
    target: 40,
    tolerance: 1e-3,
    runs: 1,
  },
  'step-paper': {
    ...unetStep('paper'),
    title: 'U-Net training step, paper size, batch 10, with sampling',
    rivals: [python('PyTorch', 'unet.step'), ...inBf16('unet.step', 2)],
    target: 5,
    limits: { peakMiB: 6144 },
    warmUps: 1,
    runs: 1,
  },
  'step-default': {
    ...unetStep('default'),
    title: 'U-Net training step, `default`, with sampling',
    warmUps: 2,
    calls: 10,
  },
  'step-sconet-32': sconetStep('paper'),
  'step-sconet-64': sconetStep('paper-64'),
  'swin-patch': {
    title: 'SwinUNETR-V2, one 96³ patch',
    ours: 'networkPatch',
    rivals: [python('MONAI', 'swin_unetr.patch')],
    ...swin(),
  },
  'swin-step': {
    title: 'SwinUNETR-V2 training step, one 96³ patch, without sampling',
    ours: 'networkStep',
    rivals: [python('MONAI', 'swin_unetr.step')],
    ...swin(),
    tolerance: lossTolerance,
    runs: 1,
  },
  'sconet-network': {
    title: "SCONet's network alone, 256×256×100 queries",
    ours: 'sconetLattice',
    rivals: [python('PyTorch', 'sconet.predict')],
    settings: { model: inputs.organModel, cloud: inputs.cloud, size: [256, 256, 100] },
    target: 3,
  },
  segment: {
    title: '`tomokit segment`, `paper` preset, 512×512×100, whole process',
    ours: 'segment',
    rivals: [networkAlone],
    settings: segmentSettings,
    target: 2.5,
    limits: { peakMiB: 1024 },
    needsOrganModel: true,
  },
  'segment-dense': {
    title: '`tomokit segment --dense`, 512×512×100, whole process',
    ours: 'segment',
    rivals: [
      python('PyTorch, decoder alone, 512×512×100', 'sconet.predict', {
        settings: { size: [512, 512, 100], sampleSlices: 5 },
      }),
      networkAlone,
    ],
    settings: { ...segmentSettings, dense: true },
    target: 1,
    runs: 1,
  },
};

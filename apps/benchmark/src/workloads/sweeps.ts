import { aneurysmPresets } from '@tomokit/aneurysm-detection';
import { organPresets } from '@tomokit/organ-segmentation';
import * as inputs from '../inputs.js';
import { type Settings, type Workload, type Workloads, node } from '../workload.js';
import { commands } from './commands.js';
import { networks, stockTfjs, tileSettings, unetStep } from './networks.js';

function onOneThread(what: string, workload: Omit<Workload, 'title' | 'rivals'>, target = 1.7): Workload {
  return {
    ...workload,
    title: `${what}, two threads`,
    threads: 2,
    rivals: [node('one thread', workload.ours, { threads: 1 })],
    target,
  };
}

/** Memory and time may differ by a tenth before it counts as growth. */
function flat(ours: Workload['ours'], name: string, settings: Settings) {
  const rivals = [node(name, ours, { settings, tolerance: null })];
  return { ours, rivals, target: 0.9, limits: { peakRatio: 1.1 } };
}

const { tiny } = aneurysmPresets;
const quickAneurysms = { ...tiny, processing: { ...tiny.processing, skullStrip: 'none' } };
const quickOrgans = { ...organPresets.tiny, training: { ...organPresets.tiny.training, pointPool: 4096 } };

export const sweeps: Workloads = {
  'threads-tile': onOneThread("One tile of the paper's U-Net", networks['tile-paper'], 1.8),
  'threads-step': onOneThread('U-Net training step, `default`', networks['step-default']),
  'threads-sconet': onOneThread('SCONet training step, grid 32', networks['step-sconet-32']),
  'threads-segment': onOneThread('The library call `segment`, 512×512×100', {
    ours: 'segmentCall',
    settings: { scan: inputs.ct, model: inputs.organModel },
    compare: 'labels',
    needsOrganModel: true,
  }),
  'threads-detect': {
    ...onOneThread('`tomokit detect` with its starter', commands['command-detect']),
    rivals: [node('one thread', 'command', { threads: 1, tolerance: null })],
  },
  'large-ct': {
    title: '`tomokit segment`, 512×512×1000',
    ours: 'segment',
    rivals: [node('512×512×100', 'segment', { settings: { scan: inputs.ct }, tolerance: null })],
    settings: { scan: inputs.resizedCt([512, 512, 1000]), model: inputs.organModel },
    target: 0.1,
    runs: 1,
    needsOrganModel: true,
  },
  'large-cohort-aneurysm': {
    ...flat('unetStep', '50 scans', { cases: 50 }),
    title: 'U-Net training step, 500 small scans',
    settings: { recipe: quickAneurysms, scan: inputs.tinyHead, cases: 500 },
    warmUps: 1,
    calls: 10,
  },
  'large-cohort-organs': {
    ...flat('sconetStep', '50 scans', { cases: 50 }),
    title: 'SCONet training step, 500 small scans',
    settings: { recipe: quickOrgans, scan: inputs.tinyCt, labels: inputs.tinyOrgans, cases: 500 },
    warmUps: 1,
    calls: 10,
  },
  'many-predictions': {
    ...flat('predictBoth', '20 of each', { calls: 20 }),
    title: '100 detections and 100 segmentations of small scans in one process',
    settings: { head: inputs.fourTiles, ct: inputs.tinyCt },
    calls: 100,
    runs: 1,
  },
  'backends-tile': {
    title: "The `default` preset's U-Net on 24³",
    ours: 'tile',
    rivals: [
      node('tomokit on wasm', 'tile', { backend: 'wasm' }),
      node('tomokit on cpu', 'tile', { backend: 'cpu', once: true }),
      stockTfjs,
    ],
    settings: tileSettings('default', 24),
  },
  'backends-step': {
    ...unetStep('tiny'),
    title: 'U-Net training step, `tiny`, with sampling',
    rivals: [node('tomokit on wasm', 'unetStep', { backend: 'wasm' })],
    target: undefined,
    warmUps: 1,
  },
};

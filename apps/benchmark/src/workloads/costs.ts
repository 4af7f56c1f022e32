// The cost columns of the SCONet paper's Table 1. Multiply-adds are those of the plain layers, however a backend
// computes them.
import type { AneurysmPresetName } from '@tomokit/aneurysm-detection';
import { type Description, type Shapes, countParameters, networkCost } from '@tomokit/networks';
import { type OrganPresetName, organPresets } from '@tomokit/organ-segmentation';
import { describeSconet, paperSconetConfig } from '@tomokit/sconet';
import { describeUNet } from '@tomokit/unet3d';
import * as inputs from '../inputs.js';
import type { Workload, Workloads } from '../workload.js';
import { tileSettings, tileSide, unetOf } from './networks.js';

const costOf = (description: Description, shapes: Shapes): Workload['cost'] => ({
  parameters: countParameters(description),
  multiplyAdds: networkCost(description, shapes).multiplyAdds,
});

function sconetCost(preset: OrganPresetName): Workload {
  const { architecture, preprocessing } = organPresets[preset];
  const { points } = preprocessing;
  const shapes = { positions: [points, 3], descriptors: [points, 48], queries: [256 * 256 * 100, 3] };
  return {
    title: `SCONet \`${preset}\`, one window and 256×256×100 queries`,
    ours: 'sconet',
    rivals: [],
    // Queries go in chunks, so more of them would take no more memory.
    settings: { model: inputs.untrainedOrganModel(preset), cloud: inputs.cloud },
    runs: 1,
    cost: costOf(describeSconet({ ...paperSconetConfig, ...architecture }), shapes),
  };
}

function unetCost(preset: AneurysmPresetName): Workload {
  const [network, side] = [unetOf(preset), tileSide(preset)];
  return {
    title: `U-Net \`${preset}\`, one tile of ${side}³`,
    ours: 'tile',
    rivals: [],
    settings: tileSettings(preset),
    runs: 1,
    cost: costOf(describeUNet(network), { image: [1, side, side, side, network.inputChannels] }),
  };
}

export const costs: Workloads = {
  'cost-sconet-paper': sconetCost('paper'),
  'cost-sconet-paper-64': sconetCost('paper-64'),
  'cost-sconet-default': sconetCost('sconet'),
  'cost-unet-paper': unetCost('paper'),
  'cost-unet-default': unetCost('default'),
};

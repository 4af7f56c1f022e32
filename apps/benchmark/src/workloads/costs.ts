// The cost columns of the SCONet paper's Table 1. Multiply-adds are those of the plain layers, however a backend
// computes them.
import * as tf from '@tensorflow/tfjs-core';
import type { AneurysmPresetName } from '@tomokit/aneurysm-detection';
import { type OrganPresetName, organPresets } from '@tomokit/organ-segmentation';
import { paperSconetConfig, sconetWeightShapes } from '@tomokit/sconet';
import { countUNetParameters, unetWeightShapes } from '@tomokit/unet3d';
import * as inputs from '../inputs.js';
import type { Workload, Workloads } from '../workload.js';
import { tileSettings, tileSide, unetOf } from './networks.js';

/** The sum over the weights of their size, times `uses` of each. */
function total(shapes: Record<string, number[]>, uses: (name: string, rank: number) => number): number {
  return Object.entries(shapes).reduce(
    (sum, [name, shape]) => sum + tf.util.sizeFromShape(shape) * uses(name, shape.length),
    0,
  );
}

/** The voxels at which a U-Net's weight is used. A transposed convolution runs on the coarser level. */
function voxelsOf(name: string, side: number): number {
  const level = Number(/(?:down|up)(\d)/.exec(name)?.[1] ?? 0) + (/up\d\.filter/.test(name) ? 1 : 0);
  return (side / 2 ** level) ** 3;
}

function sconetCost(preset: OrganPresetName): Workload {
  const { architecture, preprocessing } = organPresets[preset];
  const shapes = sconetWeightShapes({ ...paperSconetConfig, ...architecture });
  function uses(name: string, rank: number): number {
    if (rank === 1) return 0;
    if (name.startsWith('unet')) return voxelsOf(name, architecture.gridSize);
    return name.startsWith('points') ? preprocessing.points : 256 * 256 * 100;
  }
  return {
    title: `SCONet \`${preset}\`, one window and 256×256×100 queries`,
    ours: 'sconet',
    rivals: [],
    // Queries go in chunks, so more of them would take no more memory.
    settings: { model: inputs.untrainedOrganModel(preset), cloud: inputs.cloud },
    runs: 1,
    cost: { parameters: total(shapes, () => 1), multiplyAdds: total(shapes, uses) },
  };
}

function unetCost(preset: AneurysmPresetName): Workload {
  const [network, side] = [unetOf(preset), tileSide(preset)];
  const multiplyAdds = total(unetWeightShapes(network), (name, rank) =>
    rank > 1 ? voxelsOf(name, side) : 0,
  );
  return {
    title: `U-Net \`${preset}\`, one tile of ${side}³`,
    ours: 'tile',
    rivals: [],
    settings: tileSettings(preset),
    runs: 1,
    cost: { parameters: countUNetParameters(network), multiplyAdds },
  };
}

export const costs: Workloads = {
  'cost-sconet-paper': sconetCost('paper'),
  'cost-sconet-paper-64': sconetCost('paper-64'),
  'cost-sconet-default': sconetCost('sconet'),
  'cost-unet-paper': unetCost('paper'),
  'cost-unet-default': unetCost('default'),
};

// These need a GPU, and PyTorch with CUDA as the peer, so they run only when named.
import { aneurysmPresets } from '@tomokit/aneurysm-detection';
import type { StarterName } from '@tomokit/models';
import * as inputs from '../inputs.js';
import { type Side, type Workload, type Workloads, node, python } from '../workload.js';
import { lossTolerance, networks, tileSettings, tileSide, unetOf } from './networks.js';

const cudnn = (task: 'tile' | 'step'): Side[] =>
  ['fp32', 'TF32', 'bf16'].map((precision) =>
    python(`PyTorch ${precision}`, `unet_cuda.${task}`, {
      settings: { precision },
      ...(precision !== 'fp32' && { target: null, tolerance: 0.1 }),
    }),
  );

const stock = (task: 'stockGpuTile' | 'stockGpuStep'): Side =>
  node('stock tfjs-backend-webgpu', task, { backend: 'cpu', target: 20, settings: { calls: 1 } });

const onGpu = { backend: 'webgpu', target: 1, warmUps: 1, runs: 5 } as const;
const network = unetOf('paper');
const cubes = (count: number): number[] => [count, ...Array<number>(3).fill(tileSide('paper')), 1];

function tiles(count: number): Omit<Workload, 'title'> {
  const settings = { ...tileSettings('paper'), noise: inputs.noise({ x: cubes(count) }) };
  return { ...onGpu, ours: 'tile', rivals: [...cudnn('tile'), stock('stockGpuTile')], settings, calls: 20 };
}

/** A workload of the CPU's, set against simd on the same machine. */
function againstSimd(workload: Workload, changes: Partial<Workload> = {}): Workload {
  const rivals = [node('tomokit on simd', workload.ours, { backend: 'simd' })];
  return { ...workload, backend: 'webgpu', rivals, target: undefined, limits: undefined, ...changes };
}

function withStarter(command: string, model: StarterName, scan: inputs.Input): Workload {
  const title = `\`tomokit ${command}\` with \`${model}\`, whole process`;
  return againstSimd({
    title,
    ours: 'byCommand',
    rivals: [],
    settings: { command, scan, model: inputs.starter(model) },
    tolerance: 1e-3,
  });
}

const recipe = aneurysmPresets.paper;
const batch = cubes(recipe.training.batchSize);

export const gpu: Workloads = {
  'gpu-tile': { ...tiles(1), title: "One tile of the paper's U-Net" },
  'gpu-tiles': { ...tiles(8), title: 'Eight such tiles at once' },
  'gpu-step': {
    ...onGpu,
    title: 'U-Net training step, paper size, batch 10, on a fixed batch',
    ours: 'fixedStep',
    rivals: [...cudnn('step'), { ...stock('stockGpuStep'), once: true, tolerance: null }],
    settings: {
      recipe,
      network,
      weights: inputs.unetWeights(network),
      noise: inputs.noise({ x: batch, y: batch }),
    },
    tolerance: lossTolerance,
    calls: 5,
  },
  'gpu-sampled-paper': againstSimd(networks['step-paper'], { runs: 3 }),
  'gpu-sampled-default': againstSimd(networks['step-default'], { calls: 10 }),
  'gpu-sampled-sconet': againstSimd(networks['step-sconet-32']),
  'gpu-sconet-network': againstSimd(networks['sconet-network']),
  'gpu-detect': againstSimd(networks.detect),
  'gpu-segment': againstSimd(networks['segment-dense']),
  'gpu-starter-detect': withStarter('detect', 'aneurysm-starter', inputs.head),
  'gpu-starter-segment': withStarter('segment', 'organs-starter', inputs.ct),
};

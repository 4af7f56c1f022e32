import { encodeSafetensors } from '@tomokit/model-file';
import { type UNetConfig, initUNetWeights, paperUNetConfig } from '@tomokit/unet3d';
import { createRandom } from '@tomokit/volume';

export interface Workload {
  readonly title: string;
  readonly kind: 'inference' | 'training';
  readonly network: UNetConfig;
  readonly batch: number;
  readonly sideVoxels: number;
  /** Left off each face of the output. */
  readonly marginVoxels: number;
  readonly rate: number;
  /** Runs before the timed ones, while engines compile and caches fill. */
  readonly warmUps: number;
  readonly runs: number;
}

const patch: Workload = {
  title: 'Paper U-Net, one whole 48³ patch',
  kind: 'inference',
  network: paperUNetConfig,
  batch: 1,
  sideVoxels: 48,
  marginVoxels: 0,
  rate: 1e-4,
  warmUps: 3,
  runs: 7,
};

export const workloads = {
  'unet-patch': patch,
  'unet-tile': { ...patch, title: 'Paper U-Net, one tile (central 32³ of 48³)', marginVoxels: 8 },
  'unet-step': {
    ...patch,
    title: 'Paper U-Net, training step, batch 10',
    kind: 'training',
    batch: 10,
    warmUps: 1,
    runs: 3,
  },
  'small-step': {
    ...patch,
    title: 'U-Net of width 8 and 2 levels, training step, 16 patches of 16³',
    kind: 'training',
    network: { ...paperUNetConfig, baseWidth: 8, levels: 2 },
    batch: 16,
    sideVoxels: 16,
    warmUps: 5,
  },
} satisfies Record<string, Workload>;

/** Seeded weights, a noise input and a target, as one safetensors file for every contender. */
export function encodeTensors({ network, batch, sideVoxels }: Workload): Uint8Array {
  const random = createRandom(1);
  const shape = [batch, sideVoxels, sideVoxels, sideVoxels, 1];
  const input = Float32Array.from({ length: batch * sideVoxels ** 3 }, random);
  return encodeSafetensors({
    ...initUNetWeights(network, random),
    input: { shape, data: input },
    target: { shape, data: input.map((value) => Number(value > 0.9)) },
  });
}

import { type VoxelArray, percentiles } from '@tomokit/volume';

/** The values that run from black to white. */
export interface Windowing {
  readonly level: number;
  readonly width: number;
}

interface Preset extends Windowing {
  readonly name: string;
}

/** A scan's display settings: its window presets, the MIP's window and the 3D view's range. */
export interface Look {
  readonly isCt: boolean;
  /** The first is the default. */
  readonly presets: readonly Preset[];
  readonly projection: Windowing;
  /** The 3D view shows the values in this range and above. */
  readonly solid: readonly [low: number, high: number];
}

const ctLook: Look = {
  isCt: true,
  presets: [
    { name: 'Soft tissue', level: 40, width: 400 },
    { name: 'Liver', level: 70, width: 160 },
    { name: 'Angio', level: 200, width: 600 },
    { name: 'Bone', level: 400, width: 1800 },
    { name: 'Lung', level: -600, width: 1500 },
    { name: 'Brain', level: 40, width: 80 },
  ],
  projection: { level: 550, width: 1200 },
  solid: [190, 600],
};

function between(low: number, high: number): Windowing {
  const width = high - low || 1;
  return { level: low + width / 2, width };
}

/** About a million of the values: enough for a percentile, and quick on the largest scan. */
export function sampleOf(values: VoxelArray): Float32Array {
  const stride = Math.floor(values.length / 2 ** 20) | 1;
  return new Float32Array(Math.ceil(values.length / stride)).map((_, i) => values[i * stride]);
}

/**
 * Whether the values are Hounsfield units. Negative values prove nothing: an offset, a subtraction or
 * interpolation gives an MR some too. A CT has tissue round 0, and also air, fat or a clipped window.
 */
function isHounsfield(sample: Float32Array, least: number, most: number): boolean {
  function share(low: number, high: number): number {
    let count = 0;
    for (let i = 0; i < sample.length; i++) count += +(sample[i] >= low) & +(sample[i] <= high);
    return count / sample.length;
  }
  if (least > -50) return false;
  const [tissue, floor, ceiling] = [share(-150, 200), share(least, least), share(most, most)];
  // In a padded MR, all the very negative voxels have one value.
  if (tissue <= share(200, Infinity) / 4 || floor === share(least, -50)) return false;
  const hasAir = share(-1100, -850) > 0.001 && share(-550, -250) < tissue / 2;
  const isWindowed =
    least >= -1100 && most >= 100 && floor > 0.02 && ceiling > 0.0005 + share(most - 3, most) / 2;
  // A crop from within the body has no air, but few values between fat and muscle.
  const hasFat = least < -140 && Math.min(share(-125, -75), share(20, 70)) > 1.2 * share(-55, -5);
  return hasAir || isWindowed || hasFat;
}

/** A CT gets the usual windows, and any other scan windows from its values. */
export function lookOf(sample: Float32Array): Look {
  const [least, low, tissue, bright, vessel, peak, most] = percentiles(
    sample,
    [0, 2, 75, 99, 99.7, 99.99, 100],
  );
  // A CT that was stored in a soft-tissue window has no value as high as bone.
  if (isHounsfield(sample, least, most))
    return most < 500 ? { ...ctLook, projection: between(most / 4, 1.4 * most) } : ctLook;
  return {
    isCt: false,
    presets: [
      { name: 'Vessels', ...between(low, peak) },
      { name: 'Tissue', ...between(low, bright) },
      { name: 'Full range', ...between(least, most) },
    ],
    projection: between(tissue, peak),
    solid: [vessel, Math.max(peak, (vessel + most) / 2)],
  };
}

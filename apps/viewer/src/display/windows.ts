import { type VoxelArray, percentiles } from '@tomokit/volume';

/** The values that run from black to white. */
export interface Windowing {
  readonly level: number;
  readonly width: number;
}

interface Preset extends Windowing {
  readonly name: string;
}

/** How to show one scan. */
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

/** Only Hounsfield units put a good part of a scan as low as fat. Other scans get windows from their values. */
export function lookOf(sample: Float32Array): Look {
  const [least, low, tissue, bright, vessel, peak, most] = percentiles(
    sample,
    [0, 2, 75, 99, 99.7, 99.99, 100],
  );
  // A CT that was stored in a soft-tissue window has no value as high as bone.
  if (low < -50) return most < 500 ? { ...ctLook, projection: between(most / 4, 1.4 * most) } : ctLook;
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

import type { Grid } from '@tomokit/volume';
import { lerp } from '@tomokit/volume/internal';
import { type Ellipsoid, depthMm } from './ellipsoid.js';
import { type NoiseSource, smoothStep } from './field.js';
import { forEachPosition } from './positions.js';

/** Time-of-flight signal, with brain as 1. */
const signal = { fluid: 0.5, bone: 0.12, muscle: 0.9, fat: 1.9 };

/** How far below the skin the brain starts. */
const brainDepthMm = 11;

/**
 * Brain with sulci, fluid round the arteries, and patches of dark bone and bright fat as at the skull base.
 * `nearVessel` is the blurred artery mask.
 */
export function brainTissue(
  grid: Grid,
  nearVessel: Float32Array,
  noise: NoiseSource,
  head?: Ellipsoid,
): Float32Array {
  const [grain, folds, cisterns, base] = [1.5, 4, 4, 11].map((sigmaMm) => noise(grid, sigmaMm));
  // In a whole head those patches belong at the bottom.
  if (head)
    forEachPosition(
      grid,
      (i, _x, _y, z) => (base[i] -= 4 * smoothStep((z - head.centre[2]) / head.radiiMm[2], -0.55, -0.1)),
    );
  const tissue = new Float32Array(grain.length);
  for (let i = 0; i < tissue.length; i++) {
    const fold = Math.abs(folds[i] + 0.12 * grain[i]);
    const cortex = lerp(0.9, 1.03, smoothStep(fold, 0.2, 0.7));
    const sulcus = (1 - smoothStep(fold, 0, 0.3)) * smoothStep(cisterns[i], -0.6, 1.2);
    const cistern = smoothStep(nearVessel[i], 0.01, 0.12) * smoothStep(cisterns[i], -1.2, 0.8);
    const brain = lerp(cortex, signal.fluid, Math.max(sulcus, cistern));
    const edge = base[i] + 0.06 * grain[i] + 0.15 * cisterns[i];
    const soft = lerp(signal.muscle, signal.fat, smoothStep(folds[i] + 0.6 * grain[i], -0.3, 2));
    const beyond = lerp(signal.bone, soft, smoothStep(edge, 1.45, 1.65));
    tissue[i] = lerp(brain, beyond, smoothStep(edge, 1, 1.15)) * (1 + 0.035 * grain[i]);
  }
  return tissue;
}

/** Wraps `tissue`, in place, in fluid, skull, scalp and air. */
export function addSkull(tissue: Float32Array, grid: Grid, head: Ellipsoid, noise: NoiseSource): void {
  const [grain, thickness] = [1.5, 10].map((sigmaMm) => noise(grid, sigmaMm));
  forEachPosition(grid, (i, x, y, z) => {
    const depth = depthMm(head, x, y, z);
    const inner = depth + 0.4 * thickness[i];
    const scalp =
      lerp(signal.muscle, signal.fat, smoothStep(grain[i], -1.5, 1.5)) * smoothStep(depth, -0.5, 0.5);
    const bone = lerp(scalp, signal.bone, smoothStep(inner, 4, 5));
    const fluid = lerp(bone, signal.fluid, smoothStep(inner, brainDepthMm - 2.5, brainDepthMm - 1.5));
    tissue[i] = lerp(fluid, tissue[i], smoothStep(inner, brainDepthMm - 1, brainDepthMm));
  });
}

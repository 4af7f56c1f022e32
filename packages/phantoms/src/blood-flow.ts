import { type Grid, type LabelMap, type Vec3, spacingMm } from '@tomokit/volume';
import { lerp } from '@tomokit/volume/internal';
import { arteryLabels } from './artery-labels.js';
import { type NoiseSource, smoothStep } from './field.js';
import type { MraLook } from './mra-look.js';
import { splat } from './splat.js';

/** The mask is blurred by this much to estimate a vessel's calibre from the share of blood nearby. */
const calibreBlurMm: Vec3 = [1.2, 1.2, 1.2];
const ghostShiftMm = 7;

/** Blood's contrast on the coarse grid, with a large artery's as 1, and the blurred mask. */
export function bloodFlow(
  mask: LabelMap,
  arteries: Int32Array,
  coarse: Grid,
  look: MraLook,
  noise: NoiseSource,
): { flow: Float32Array; nearVessel: Float32Array } {
  const inSac = Float32Array.from(arteries, (voxel) => Number(mask.data[voxel] === arteryLabels.sac));
  const nearSac = splat(arteries, inSac, mask, coarse, calibreBlurMm);
  const nearVessel = splat(arteries, new Float32Array(arteries.length).fill(1), mask, coarse, calibreBlurMm);
  const [eddies, inflow, stagnation] = [1, 6, 6].map((sigmaMm) => noise(coarse, sigmaMm));
  const slabsASlice = spacingMm(coarse.affine)[2] / look.slabMm;
  const flow = nearVessel.map((near, i) => {
    if (near === 0) return look.thinSignal;
    const calibre = lerp(look.thinSignal, 1, Math.min(1, near / 0.55));
    // Dimming grows across the neck, so no edge in brightness outlines the sac.
    const dimming = look.sacDimming * smoothStep(stagnation[i], -1.8, 1.8) * (nearSac[i] / near);
    const streak = look.coreLoss * smoothStep(near, 0.5, 0.9) * smoothStep(-eddies[i], -1, 1);
    const slice = Math.floor(i / (coarse.size[0] * coarse.size[1]));
    const saturation = look.slabLoss * ((slice * slabsASlice) % 1);
    const variation = Math.exp(look.flowVariation * (0.6 * eddies[i] + 0.8 * inflow[i]));
    return calibre * (1 - dimming) * (1 - streak) * (1 - saturation) * variation;
  });
  return { flow, nearVessel };
}

/** Adds, in place, the patchy bright and dark copies that pulsation leaves along the phase-encoding axis, x. */
export function addGhosts(vessels: Float32Array, grid: Grid, share: number, noise: NoiseSource): void {
  const shift = Math.round(ghostShiftMm / spacingMm(grid.affine)[0]);
  const [source, phase, [width]] = [vessels.slice(), noise(grid, 2.5), grid.size];
  for (let i = 0; i < source.length; i++) {
    if (source[i] === 0) continue;
    const ghost = share * source[i] * Math.sin(phase[i]);
    if ((i % width) + shift < width) vessels[i + shift] += ghost;
    if (i % width >= shift) vessels[i - shift] -= ghost;
  }
}

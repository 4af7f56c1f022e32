import {
  type Grid,
  type LabelMap,
  type Random,
  TomokitError,
  type Vec3,
  type Volume,
  createRandom,
  volumeOn,
  withSpacing,
} from '@tomokit/volume';
import { arteryLabels } from './artery-labels.js';
import { assertPositive, assertRenderable } from './checks.js';
import type { Ellipsoid } from './ellipsoid.js';
import { type NoiseSource, createNoiseSource, enlarge, mix, smoothStep } from './field.js';
import { addSkull, brainTissue } from './head-tissue.js';
import { type MraLook, drawMraLook } from './mra-look.js';
import { holdingVoxels, nonZeroVoxels, splat } from './splat.js';
import { drawTwigs } from './twigs.js';

export interface RenderOptions {
  /** The scan's spacing along the mask's axes, adjusted to fill the mask's box. Default 0.45, 0.45, 0.6. */
  readonly spacingMm?: Vec3;
  /** The skin of a head with scalp and skull. By default there is none, and tissue fills the scan. */
  readonly head?: Ellipsoid;
  /** Values to use instead of drawn ones. */
  readonly look?: Partial<MraLook>;
}

/** Tissue and flow vary slowly, so they are worked out at this spacing. */
const coarseMm: Vec3 = [1, 1, 1];
/** The blur by which the share of blood round a voxel tells a vessel's calibre. */
const calibreBlurMm: Vec3 = [1.2, 1.2, 1.2];
/** The share of a large artery's contrast that blood in the thinnest vessel has. */
const slowestFlow = 0.4;

/** Blood's contrast on the coarse grid, with a large artery's as 1, and the blurred mask. */
function bloodFlow(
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
  const flow = nearVessel.map((near, i) => {
    if (near === 0) return slowestFlow;
    const calibre = mix(slowestFlow, 1, Math.min(1, near / 0.55));
    // Dimming grows across the neck, so no edge in brightness outlines the sac.
    const dimming = look.sacDimming * smoothStep(stagnation[i], -1.8, 1.8) * (nearSac[i] / near);
    return calibre * (1 - dimming) * Math.exp(look.flowVariation * (0.6 * eddies[i] + 0.8 * inflow[i]));
  });
  return { flow, nearVessel };
}

/** Applies a look: the part of `renderArteries` that draws nothing. */
export function renderLook(
  mask: LabelMap,
  look: MraLook,
  { spacingMm = [0.45, 0.45, 0.6], head }: RenderOptions,
): Volume<Int16Array> {
  assertPositive('spacingMm', spacingMm);
  const [fine, coarse] = [withSpacing(mask, spacingMm), withSpacing(mask, coarseMm)];
  [fine, coarse].forEach(assertRenderable);
  const arteries = nonZeroVoxels(mask.data);
  if (arteries.some((voxel) => mask.data[voxel] < 0 || mask.data[voxel] > arteryLabels.sac)) {
    throw new TomokitError(
      'bad-input',
      'an artery mask holds only 0, 1 for vessels and 2 for sacs: relabel the other values',
    );
  }
  const noise = createNoiseSource(look.seed);
  const { flow, nearVessel } = bloodFlow(mask, arteries, coarse, look, noise);
  const gain = noise(coarse, 35).map((value) => look.tissueSignal * Math.exp(look.bias * value));
  const tissue = brainTissue(coarse, nearVessel, noise, head);
  if (head) addSkull(tissue, coarse, head, noise);

  const twigs = drawTwigs(createRandom(look.seed, 1), mask, arteries);
  const voxels = Int32Array.from([...arteries, ...twigs.voxels]);
  const excess = Float32Array.from(holdingVoxels(voxels, mask, coarse), (cell, n) => {
    const blood = n < arteries.length ? 1 : twigs.blood[n - arteries.length];
    // A twig that strays into air or bone fades out.
    const shown = n < arteries.length ? 1 : smoothStep(tissue[cell], 0.15, 0.5);
    return blood * shown * gain[cell] * (1 + (look.vesselContrast - 1) * flow[cell] - tissue[cell]);
  });
  const vessels = splat(voxels, excess, mask, fine, look.blurMm);
  const background = enlarge(
    tissue.map((value, i) => value * gain[i]),
    coarse.size,
    fine.size,
  );

  const [real, imaginary] = [noise(fine, look.blurMm), noise(fine, look.blurMm)];
  const deviation = look.noise * look.tissueSignal;
  const data = new Int16Array(background.length);
  for (let i = 0; i < data.length; i++) {
    const inPhase = background[i] + vessels[i] + deviation * real[i];
    const quadrature = deviation * imaginary[i];
    data[i] = Math.min(32767, Math.sqrt(inPhase * inPhase + quadrature * quadrature) + 0.5);
  }
  return volumeOn(fine, data);
}

/**
 * Renders an artery mask (1 vessel, 2 sac) as a time-of-flight angiogram that fills the mask's box: blurred
 * vessels of uneven signal, faint extra twigs, textured tissue, a bias field and Rician noise.
 */
export function renderArteries(
  mask: LabelMap,
  random: Random,
  options: RenderOptions = {},
): Volume<Int16Array> {
  return renderLook(mask, { ...drawMraLook(random), ...options.look }, options);
}

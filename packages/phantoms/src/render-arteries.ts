import {
  type LabelMap,
  type Random,
  type Vec3,
  type Volume,
  TomokitError,
  createRandom,
  perAxis,
  volumeOn,
  withSpacing,
} from '@tomokit/volume';
import { checkOptions, checkRandom, checkVolume, lerp } from '@tomokit/volume/internal';
import { arteryLabels } from './artery-labels.js';
import { addGhosts, bloodFlow } from './blood-flow.js';
import { assertRenderable, checkLengths } from './checks.js';
import type { Ellipsoid } from './ellipsoid.js';
import { createNoiseSource, enlarge, smoothStep } from './field.js';
import { addSkull, brainTissue } from './head-tissue.js';
import { type MraLook, checkLook, drawMraLook } from './mra-look.js';
import { readOnGrid } from './positions.js';
import { holdingVoxels, nonZeroVoxels, splat } from './splat.js';
import { drawTwigs } from './twigs.js';

/** The options of `renderArteries`. */
export interface ArteryRenderOptions {
  /** The scan's spacing along the mask's axes, adjusted to fill the mask's box. Default 0.45, 0.45, 0.6. */
  readonly spacingMm?: Vec3;
  /** The skin of a head with scalp and skull. By default there is none, and tissue fills the scan. */
  readonly head?: Ellipsoid;
  /** A real scan to use as background tissue, aligned by world position. Scale it so that brain is 1. */
  readonly tissue?: Volume;
  /** Appearance values that override the randomly drawn ones. */
  readonly look?: Partial<MraLook>;
}

/** Tissue and flow vary slowly, so they are worked out at this spacing. */
const coarseMm: Vec3 = [1, 1, 1];

/** The deterministic part of `renderArteries`, for a given appearance. */
export function renderLook(
  mask: LabelMap,
  look: MraLook,
  { spacingMm = [0.45, 0.45, 0.6], head, tissue: realTissue }: ArteryRenderOptions,
): Volume<Int16Array> {
  checkLengths('spacingMm', spacingMm);
  checkLook(look);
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
  const tissue = realTissue
    ? readOnGrid(realTissue, coarse)
    : brainTissue(coarse, nearVessel, noise, head).map((value) => Math.max(0, lerp(1, value, look.texture)));
  if (head) addSkull(tissue, coarse, head, noise);

  const twigs = drawTwigs(createRandom(look.seed, 1), mask, arteries, look.twigs);
  const voxels = Int32Array.from([...arteries, ...twigs.voxels]);
  // A twig is a line that only blur widens, so in a sharp or evenly bright look it would outshine the arteries.
  const twigShare = Math.min(1, (look.blurMm[0] / 0.38) ** 2) * Math.min(1, 0.6 / look.thinSignal);
  const excess = Float32Array.from(holdingVoxels(voxels, mask, coarse), (cell, n) => {
    const blood = n < arteries.length ? 1 : twigShare * twigs.blood[n - arteries.length];
    // A twig that strays into air or bone fades out.
    const shown = n < arteries.length ? 1 : smoothStep(tissue[cell], 0.15, 0.5);
    return blood * shown * gain[cell] * (1 + (look.vesselContrast - 1) * flow[cell] - tissue[cell]);
  });
  const vessels = splat(voxels, excess, mask, fine, look.blurMm);
  if (look.ghosting > 0) addGhosts(vessels, fine, look.ghosting, noise);
  const scaled = realTissue ? gain : tissue.map((value, i) => value * gain[i]);
  const background = enlarge(scaled, coarse.size, fine.size);
  if (realTissue) readOnGrid(realTissue, fine).forEach((value, i) => (background[i] *= value));

  const grainMm = perAxis((axis) => look.noiseBlur * look.blurMm[axis]);
  const [real, imaginary] = [noise(fine, grainMm), noise(fine, grainMm)];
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
  options: ArteryRenderOptions = {},
): Volume<Int16Array> {
  checkVolume(mask, 'the mask');
  checkRandom(random);
  checkOptions(options, '{ spacingMm }');
  if (options.tissue) checkVolume(options.tissue, 'tissue');
  return renderLook(mask, { ...drawMraLook(random), ...options.look }, options);
}

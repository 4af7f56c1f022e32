import { type Random, TomokitError, type Vec3, drawUniform } from '@tomokit/volume';
import { checkRandom, wrongArgument } from '@tomokit/volume/internal';
import { drawSeed } from './field.js';

/** The contrast, blur, noise and artefacts of a synthetic TOF-MRA. The same values give the same scan. */
export interface MraLook {
  /** Seeds texture, flow and noise. */
  readonly seed: number;
  /** The stored value of brain tissue. */
  readonly tissueSignal: number;
  /** A large artery's signal over brain tissue's. */
  readonly vesselContrast: number;
  /** The deviation of the logarithm of the signal along vessels. */
  readonly flowVariation: number;
  /** The most contrast that slow flow takes from a sac, 0 to 1. Each sac loses its own share of that. */
  readonly sacDimming: number;
  /** The deviation of the logarithm of the coil's bias field. */
  readonly bias: number;
  /** The deviation of the Rician noise, as a share of `tissueSignal`. */
  readonly noise: number;
  /** The Gaussian point spread along each axis, as deviations. */
  readonly blurMm: Vec3;
  /** The noise's spatial correlation, as a share of `blurMm`. 0 is white noise. */
  readonly noiseBlur: number;
  /** The contrast of the thinnest vessels, as a share of a large artery's. */
  readonly thinSignal: number;
  /** The most contrast that streaks of slow flow take from the middle of wide vessels and sacs. */
  readonly coreLoss: number;
  /** The share of its contrast that blood loses to saturation across each slab of thickness `slabMm`. */
  readonly slabLoss: number;
  readonly slabMm: number;
  /** The brightness of pulsation ghosts, as a share of the vessels' own. */
  readonly ghosting: number;
  /** `twigs` scales the number of faint branches, `texture` the tissue's variation. 1 is usual, 0 none. */
  readonly twigs: number;
  readonly texture: number;
}

/** One value that is no number would turn the whole scan black. */
export function checkLook(look: MraLook): void {
  for (const [name, value] of Object.entries(look))
    if (![value].flat().every(Number.isFinite))
      throw new TomokitError(
        'bad-argument',
        `the look's ${name} must be a finite number, not ${String(value)}`,
      );
  if (look.blurMm.length !== 3) throw wrongArgument(look.blurMm, "the look's blurMm", '[x, y, z]');
}

/**
 * Draws an appearance near that of a clinical 1.5 T scan, in which tissue is 85, large arteries are 4 to 6
 * times as bright, noise is 7% of tissue, and edges are blurred by 0.45 mm in plane.
 */
export function drawMraLook(random: Random): MraLook {
  const inPlaneMm = drawUniform(random, 0.38, 0.5);
  return {
    seed: drawSeed(random),
    tissueSignal: drawUniform(random, 70, 130),
    vesselContrast: drawUniform(random, 4.2, 6.2),
    flowVariation: drawUniform(random, 0.14, 0.22),
    sacDimming: drawUniform(random, 0.35, 0.6),
    bias: drawUniform(random, 0.05, 0.12),
    noise: drawUniform(random, 0.05, 0.085),
    blurMm: [inPlaneMm, inPlaneMm, drawUniform(random, 0.5, 0.65)],
    noiseBlur: 1,
    thinSignal: 0.4,
    coreLoss: 0,
    slabLoss: 0,
    slabMm: 30,
    ghosting: 0,
    twigs: 1,
    texture: 1,
  };
}

/** Draws an appearance from far wider ranges than `drawMraLook`, with flow artefacts, for unseen scanners. */
export function drawVariedMraLook(random: Random): MraLook {
  checkRandom(random);
  const between = (low: number, high: number): number => drawUniform(random, low, high);
  const byFactor = (low: number, high: number): number => low * (high / low) ** random();
  const sometimes = (share: number, high: number): number => (random() < share ? between(0, high) : 0);
  const inPlaneMm = between(0.18, 0.55);
  const vesselContrast = byFactor(2.8, 10);
  return {
    seed: drawSeed(random),
    tissueSignal: between(70, 200),
    vesselContrast,
    flowVariation: between(0, 0.25),
    sacDimming: sometimes(0.75, 0.7),
    bias: between(0, 0.15),
    noise: Math.min(0.25, byFactor(0.008, 0.06) * (vesselContrast - 1)),
    blurMm: [inPlaneMm, inPlaneMm, inPlaneMm + between(0, 0.3)],
    noiseBlur: sometimes(0.7, 1),
    thinSignal: between(0.3, 1),
    coreLoss: sometimes(0.5, 0.6),
    slabLoss: sometimes(0.4, 0.4),
    slabMm: between(15, 60),
    ghosting: sometimes(0.3, 0.15),
    twigs: sometimes(0.75, 2),
    texture: Math.min(1.2, sometimes(0.85, 1.8)),
  };
}

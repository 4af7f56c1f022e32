import { type Random, type Vec3, drawUniform } from '@tomokit/volume';
import { drawSeed } from './field.js';

/** How one time-of-flight angiogram looks. Plain data: the same look gives the same scan. */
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
}

/**
 * Draws a look near that of a clinical 1.5 T scan, in which tissue is 85, large arteries are 4 to 6 times as
 * bright, noise is 7% of tissue, and edges are blurred by 0.45 mm in plane.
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
  };
}

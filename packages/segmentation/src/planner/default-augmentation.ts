// Augmentation slows learning, so it pays only in a run that is long enough to overfit.
import type { AugmentationOptions } from '@tomokit/transforms';
import { type Vec3, perAxis } from '@tomokit/volume';
import type { SlidingWindowPreprocessing } from '../sliding-window/config.js';
import type { Fingerprint } from './fingerprint.js';
import { mirroring } from './plan-parts.js';

/** How long a run is. */
export interface Length {
  readonly steps: number;
  /** How many times the run sees each voxel of the cohort. */
  readonly passes: number;
}

/** About how many steps a network needs to learn the task, and how many passes to overfit. */
const [learningSteps, rememberingPasses] = [1000, 25];

/** A few CTs do not show the range of intensities that other patients and contrast phases give each label. */
export const isFewCts = ({ sizes, channels }: Fingerprint): boolean =>
  sizes.length < 20 && channels.every(({ isCt }) => isCt);

/** Thick slices are rotated and scaled only in plane, and get no elastic deformation. */
function variations(spacingMm: Vec3, isStrong: boolean): AugmentationOptions {
  const finestMm = Math.min(...spacingMm);
  const isFine = spacingMm.map((mm) => mm < 3 * finestMm);
  const turns = (degrees: number) =>
    perAxis((axis) => (isFine.toSpliced(axis, 1).includes(false) ? 0 : degrees));
  const axes = [...'xyz'].filter((_, axis) => isFine[axis]).join('');
  if (!isStrong)
    return {
      rotation: { probability: 0.5, degrees: turns(15) },
      scale: { probability: 0.5, range: [0.85, 1.18], axes },
      noise: { probability: 0.1, range: [0, 0.1] },
      brightness: { probability: 0.3, range: [0.8, 1.25] },
      offset: { probability: 0.3, range: [-0.15, 0.15] },
      gamma: { probability: 0.15, range: [0.7, 1.5] },
    };
  return {
    rotation: { probability: 0.8, degrees: turns(25) },
    scale: { probability: 0.8, range: [0.8, 1.25], axes },
    ...(axes === 'xyz' && { spline: { probability: 0.7, displacementMm: 4 * finestMm } }),
    noise: { probability: 0.2, range: [0, 0.15] },
    blur: { probability: 0.15, range: [0.5, 1], axes },
    brightness: { probability: 0.5, range: [0.75, 1.33] },
    offset: { probability: 0.5, range: [-0.25, 0.25] },
    invertedGamma: { probability: 0.15, range: [0.7, 1.5] },
    gamma: { probability: 0.4, range: [0.7, 1.5] },
  };
}

/**
 * Chooses the augmentation by the run's length. Anatomy is symmetric only from left to right, so only a long
 * run mirrors other axes. A still longer run also gets stronger augmentation.
 */
export function defaultAugmentation(
  fingerprint: Fingerprint,
  { axes, spacingMm }: Pick<SlidingWindowPreprocessing, 'axes' | 'spacingMm'>,
  { steps, passes }: Length,
): { mirrorAxes: (0 | 1 | 2)[]; augmentation: AugmentationOptions } {
  const isLong = steps >= learningSteps && passes >= rememberingPasses;
  const { mirrorAxes, mirror } = mirroring(
    axes,
    (direction) => fingerprint.sided[direction].length === 0 && (isLong || direction === 0),
  );
  const isLonger = steps >= 2 * learningSteps && passes >= rememberingPasses * 2 ** mirrorAxes.length;
  const contrast: AugmentationOptions = isFewCts(fingerprint)
    ? { labelContrast: { probability: 0.5, range: [1, 2] } }
    : {};
  return { mirrorAxes, augmentation: { ...variations(spacingMm, isLonger), ...contrast, mirror } };
}

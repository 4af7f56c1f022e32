// What may be done to a training patch, and one draw of it.
import { checkChoice, checkNumbers, checkPoint } from '@tomokit/ops3d/internal';
import { type Warp, drawWarp } from '@tomokit/spline-deform';
import { type Random, type Vec3, TomokitError, drawIndex, drawUniform, perAxis } from '@tomokit/volume';
import { checkOptions, checkRandom } from '@tomokit/volume/internal';
import { type IntensityStep, type IntensityStepName, intensityStepNames } from './intensity.js';
import { type Range, checkRange } from './normalise.js';

/** The probability of an augmentation step. */
export interface Chance {
  /** The share of the patches that get it. Default 1. */
  readonly probability?: number;
}

/** A step whose amount is drawn from a range. */
export interface RangeOptions extends Chance {
  readonly range: Range;
  /** For `scale`, `blur` and `lowResolution`: the patch's axes that it acts along. Default `'xyz'`. */
  readonly axes?: string;
  /** For an intensity step: the share of such a patch's channels that get it. Default 1. */
  readonly channelProbability?: number;
}

/** The augmentation steps to apply, as plain JSON. A step that is left out is off. */
export interface AugmentationOptions extends Readonly<Partial<Record<IntensityStepName, RangeOptions>>> {
  /** Rotates by up to ±`degrees` about each of the patch's axes: one limit, or one each for x, y and z. */
  readonly rotation?: Chance & { readonly degrees: number | Vec3 };
  /** The factor on the field of view: above 1, the content shrinks. */
  readonly scale?: RangeOptions;
  /** Elastic deformation by a cubic spline, with the options of `drawWarp`. */
  readonly spline?: Chance & { readonly displacementMm: number; readonly latticeNodes?: 3 | 5 };
  /** Each of these axes, such as `'xy'`, is mirrored half of the time. */
  readonly mirror?: Chance & { readonly axes: string };
  /** Simulates a cropped field of view, by zeroing up to half of the patch from one face. */
  readonly fieldOfView?: Chance;
}

/** What is done to one patch. Plain JSON: log it, replay it. */
export interface Augmentation {
  readonly warp?: Warp;
  /** For each channel, its steps in turn. */
  readonly intensity?: readonly (readonly IntensityStep[])[];
  /** Seeds `drawFieldOfView`. */
  readonly fieldOfViewSeed?: number;
  /** The mirrored axes, such as `'xz'`. */
  readonly mirror?: string;
}

/** nnU-Net's augmentation for this patch size. Thin patches are rotated, scaled and downsampled in plane. */
export function nnUnetAugmentation(patchVoxels: Vec3): AugmentationOptions {
  checkPoint(patchVoxels, 'patchVoxels');
  const [nx, ny, nz] = patchVoxels;
  const isThin = Math.max(nx, ny) > 3 * nz;
  const axes = isThin ? 'xy' : 'xyz';
  return {
    rotation: { probability: 0.2, degrees: isThin ? [0, 0, 180] : 30 },
    scale: { probability: 0.2, range: [0.7, 1.4], axes },
    noise: { probability: 0.1, range: [0, 0.1] },
    blur: { probability: 0.2, range: [0.5, 1], channelProbability: 0.5 },
    brightness: { probability: 0.15, range: [0.75, 1.25] },
    contrast: { probability: 0.15, range: [0.75, 1.25] },
    lowResolution: { probability: 0.25, range: [0.5, 1], channelProbability: 0.5, axes },
    invertedGamma: { probability: 0.1, range: [0.7, 1.5] },
    gamma: { probability: 0.3, range: [0.7, 1.5] },
    mirror: { axes: 'xyz' },
  };
}

const factors: readonly string[] = ['brightness', 'contrast', 'invertedGamma', 'gamma'];
const ranged = ['scale', ...intensityStepNames];
const ownKeys = {
  rotation: ['degrees'],
  spline: ['displacementMm', 'latticeNodes'],
  mirror: ['axes'],
  scale: ['range', 'axes'],
  blur: ['range', 'axes', 'channelProbability'],
  lowResolution: ['range', 'axes', 'channelProbability'],
  fieldOfView: [],
};

/** Every step is checked whether it is drawn or not: a slip must not wait for its turn, or pass for "off". */
function checkSteps(steps: AugmentationOptions): void {
  for (const [name, step] of Object.entries(steps) as [string, RangeOptions | undefined][]) {
    checkChoice('an augmentation', name, [...new Set([...Object.keys(ownKeys), ...ranged])]);
    if (!step) continue;
    checkOptions(step, `${name}: { probability: 0.5, … }`);
    const keys = ownKeys[name as keyof typeof ownKeys] ?? ['range', 'channelProbability'];
    for (const key of Object.keys(step)) checkChoice(`a setting of ${name}`, key, ['probability', ...keys]);
    const {
      probability = 1,
      channelProbability = 1,
      axes = name === 'mirror' ? undefined : 'xyz',
      range,
    } = step;
    checkNumbers(
      { [`${name}.probability`]: probability, [`${name}.channelProbability`]: channelProbability },
      { most: 1 },
    );
    if (typeof axes !== 'string' || !/^[xyz]*$/.test(axes))
      throw new TomokitError(
        'bad-argument',
        `${name}.axes must be letters of 'xyz', not ${JSON.stringify(axes)}`,
      );
    if (!ranged.includes(name)) continue;
    checkRange(range, `${name}.range`);
    const least =
      name === 'offset' ? -Infinity : ['scale', 'lowResolution', ...factors].includes(name) ? 0.01 : 0;
    for (const end of range) checkNumbers({ [`${name}.range`]: end }, { least });
  }
  const { rotation, spline } = steps;
  if (rotation) {
    const { degrees } = rotation;
    for (const most of perAxis((axis) => (typeof degrees === 'object' ? degrees?.[axis] : degrees)))
      checkNumbers({ 'rotation.degrees': most }, { most: 180 });
  }
  if (spline) {
    checkNumbers({ 'spline.displacementMm': spline.displacementMm });
    checkChoice('spline.latticeNodes', spline.latticeNodes ?? 3, [3, 5]);
  }
}

function drawAmount(random: Random, name: string, { range, axes = 'xyz' }: RangeOptions): number | Vec3 {
  const [low, high] = range;
  const along = (value: () => number, otherwise: number): Vec3 =>
    perAxis((axis) => (axes.includes('xyz'[axis]) ? value() : otherwise));
  if (name === 'blur') return along(() => drawUniform(random, low, high), 0);
  // As in nnU-Net, a factor is as often below 1 as above.
  if (factors.includes(name) && low < 1 && high > 1)
    return drawUniform(random, 1, random() < 0.5 ? low : high);
  const amount = drawUniform(random, low, high);
  return name === 'scale' || name === 'lowResolution' ? along(() => amount, 1) : amount;
}

/** Draws the random parameters for one patch with this many `channels`. `augmentPatch` applies them. */
export function drawAugmentation(
  random: Random,
  options: AugmentationOptions & { channels: number },
): Augmentation {
  checkRandom(random);
  checkOptions(options, "{ channels: 1, mirror: { axes: 'xyz' } }");
  const { channels, ...steps } = options;
  checkNumbers({ channels }, { least: 1, whole: true });
  checkSteps(steps);
  const perhaps = <Step extends Chance>(step?: Step): Step | undefined =>
    step && random() < (step.probability ?? 1) ? step : undefined;
  const seed = (): number => drawIndex(random, 2 ** 31);

  const [rotation, scale, spline] = [perhaps(steps.rotation), perhaps(steps.scale), perhaps(steps.spline)];
  const view = scale && (drawAmount(random, 'scale', scale) as Vec3);
  const warp = (rotation || scale || spline) && {
    ...drawWarp(random, {
      shiftMm: 0,
      rotationDegrees: rotation?.degrees ?? 0,
      displacementMm: 0,
      ...spline,
    }),
    ...(view && { stretch: perAxis((axis) => 1 / view[axis]) }),
  };
  const intensity = Array.from({ length: channels }, (): IntensityStep[] => []);
  for (const name of intensityStepNames) {
    const step = perhaps(steps[name]);
    for (const own of intensity)
      if (step && random() < (step.channelProbability ?? 1))
        own.push({ name, amount: drawAmount(random, name, step), seed: seed() });
  }
  const axes = perhaps(steps.mirror)?.axes ?? '';
  return {
    ...(warp && { warp }),
    intensity,
    ...(perhaps(steps.fieldOfView) && { fieldOfViewSeed: seed() }),
    mirror: [...'xyz'].filter((axis) => axes.includes(axis) && random() < 0.5).join(''),
  };
}

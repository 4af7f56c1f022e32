// The intensity steps, for one channel of a patch. Adding one is one entry in `steps`.
import * as tf from '@tensorflow/tfjs-core';
import { checkChoice, checkPoint } from '@tomokit/ops3d/internal';
import { type Formula, evaluateFormula } from '@tomokit/ops3d/kernels';
import {
  type LabelMap,
  type Random,
  type Vec3,
  type Volume,
  TomokitError,
  createRandom,
  drawIndex,
  drawUniform,
  perAxis,
  valueRange,
  volumeOn,
} from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';
import { blurVolume, onBackend, thickenSlices } from './blur.js';
import { addLesions, drawLesion } from './lesions.js';
import { addNoise, drawNoise, drawSmoothField, smoothFieldTensor } from './noise.js';
import { mapLinearly, measure } from './normalise.js';
import { resampleVolume } from './resample.js';

/** In the order in which they are applied, which is nnU-Net's for those that it has. */
export const intensityStepNames = [
  'labelContrast',
  'lesions',
  'biasField',
  'noise',
  'blur',
  'sliceThickness',
  'brightness',
  'offset',
  'contrast',
  'lowResolution',
  'invertedGamma',
  'gamma',
] as const;

/** The name of an intensity step. The README says what each one's amount means. */
export type IntensityStepName = (typeof intensityStepNames)[number];

/** One drawn change to one channel. Plain JSON. */
export interface IntensityStep {
  readonly name: IntensityStepName;
  /** The step's strength. `blur` and `lowResolution` also take one each for x, y and z. */
  readonly amount: number | Vec3;
  /** Seeds the steps that draw random numbers of their own, such as noise. Default 0. */
  readonly seed?: number;
}

interface Context {
  readonly amount: number;
  readonly amounts: Vec3;
  readonly random: Random;
  readonly labels: () => LabelMap;
}

const power: Formula = ({ constant, sub, mul, max, exp, log }, x, origin, scale, exponent) => [
  exp(mul(exponent, log(max(mul(sub(x, origin), scale), constant(1e-30))))),
];

/** Gamma correction, of the inverted image if `sign` is −1. The mean and standard deviation are kept. */
async function applyGamma(image: Volume, exponent: number, sign: 1 | -1): Promise<Float32Array> {
  const { min, max, mean, deviation } = measure(image.data);
  if (min === max) return new Float32Array(image.data);
  const settings = [sign > 0 ? min : max, sign / (max - min), exponent];
  const bent = await onBackend(
    image,
    (x) =>
      evaluateFormula({ formula: power, operands: [x, ...settings.map((value) => tf.scalar(value))] })[0],
  );
  const now = measure(bent);
  return mapLinearly(bent, {
    origin: now.mean,
    scale: (sign * deviation) / (now.deviation || 1),
    base: mean,
  });
}

const steps: Record<
  IntensityStepName,
  (image: Volume, context: Context) => Float32Array | Promise<Float32Array>
> = {
  labelContrast(image, { amount, random, labels }) {
    const [{ data }, values] = [labels(), new Float32Array(image.data)];
    const shifts = new Map([[0, 0]]);
    for (let i = 0, label = 0, shift = 0; i < values.length; i++) {
      if (data[i] !== label) {
        label = data[i];
        shifts.set(label, (shift = shifts.get(label) ?? drawUniform(random, -amount, amount)));
      }
      values[i] += shift;
    }
    return values;
  },
  lesions(image, { amount, random, labels }) {
    const lesions = Array.from({ length: drawIndex(random, 30) }, () =>
      drawLesion(random, drawIndex(random, image.data.length), {
        radiusVoxels: [3, 13],
        change: [-amount, amount],
      }),
    );
    return addLesions(image, labels(), lesions).data;
  },
  biasField(image, { amount, random }) {
    const field = drawSmoothField(random, image.size, Math.max(...image.size) / 2);
    const [darkest] = valueRange(image.data);
    // Scale relative to the darkest value, since 0 in a normalised scan does not mean no signal.
    return onBackend(image, (x) =>
      tf.add(
        tf.mul(tf.sub(x, darkest), tf.exp(tf.mul(smoothFieldTensor(field, image.size), amount))),
        darkest,
      ),
    );
  },
  noise: (image, { amount, random }) => addNoise(image, drawNoise(random, amount)).data,
  blur: async (image, { amounts }) => (await blurVolume(image, amounts)).data,
  sliceThickness: (image, { amount }) => thickenSlices(image, amount).data,
  brightness: ({ data }, { amount }) => mapLinearly(data, { scale: amount }),
  offset: ({ data }, { amount }) => mapLinearly(data, { base: amount }),
  contrast({ data }, { amount }) {
    const { min, max, mean } = measure(data);
    const clip = [mean + (min - mean) / amount, mean + (max - mean) / amount] as const;
    return mapLinearly(data, { origin: mean, scale: amount, base: mean, clip });
  },
  async lowResolution(image, { amounts }) {
    const size = perAxis((axis) => Math.max(1, Math.round(image.size[axis] * amounts[axis])));
    return (await resampleVolume(await resampleVolume(image, { size, order: 0 }), { size: image.size })).data;
  },
  invertedGamma: (image, { amount }) => applyGamma(image, amount, -1),
  gamma: (image, { amount }) => applyGamma(image, amount, 1),
};

/** Applies one step to one channel. `labelContrast` and `lesions` need the `labels`. */
export async function applyIntensityStep(
  image: Volume,
  { name, amount, seed }: IntensityStep,
  { labels }: { labels?: LabelMap } = {},
): Promise<Volume<Float32Array>> {
  checkVolume(image, 'the image');
  checkChoice('name', name, intensityStepNames);
  const amounts = typeof amount === 'number' ? perAxis(() => amount) : amount;
  checkPoint(amounts, 'the amount');
  function needLabels(): LabelMap {
    if (labels?.data.length === image.data.length) return labels;
    throw new TomokitError('bad-argument', `${name} needs the image's labels`);
  }
  const context = { amount: amounts[0], amounts, random: createRandom(seed), labels: needLabels };
  return volumeOn(image, await steps[name](image, context));
}

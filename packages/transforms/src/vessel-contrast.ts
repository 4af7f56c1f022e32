// Intensity augmentation for an angiogram scaled to 0–1. Its parts are fused into one pass, so are not steps.
import * as tf from '@tensorflow/tfjs-core';
import { filterAxis } from '@tomokit/ops3d';
import { type Stencil, evaluateStencil } from '@tomokit/ops3d/kernels';
import { type Random, type Vec3, drawIndex, drawUniform, perAxis, voxelCount } from '@tomokit/volume';
import { type SmoothField, drawSmoothField, drawUniformNoise, smoothFieldTensor } from './noise.js';

/** The limits of `drawVesselContrast`. The first three act on the vessel signal: intensity above tissue. */
export interface VesselContrastOptions {
  /** The logarithm of the factor on the vessel signal. */
  readonly contrast: number;
  /** The logarithm of the exponent on the vessel signal. */
  readonly gamma: number;
  /** The logarithm of a smoothly varying factor on the vessel signal, as from uneven flow. */
  readonly biasField: number;
  /** Added to every voxel. */
  readonly offset: number;
  /** The height of a smooth field that is added. */
  readonly smoothNoise: number;
  /** The deviation of the noise that is added. */
  readonly noise: number;
  /** The share that a voxel takes from each neighbour along an axis. A negative draw sharpens. */
  readonly blur: number;
}

/** The intensity changes that `drawVesselContrast` drew for one patch. */
export interface VesselContrast extends Omit<VesselContrastOptions, 'blur'> {
  /** Along z, y and x, as a tensor's axes. */
  readonly blur: Vec3;
  /** Absent if nothing changes. */
  readonly fields?: {
    readonly bias: SmoothField;
    readonly smooth: SmoothField;
    readonly noise: Float32Array;
  };
}

/** Draws intensity changes for an angiogram patch of `size`. `applyVesselContrast` applies them. */
export function drawVesselContrast(
  random: Random,
  size: Vec3,
  limits: VesselContrastOptions,
): VesselContrast {
  const eitherWay = (limit: number): number => drawUniform(random, -limit, limit);
  const amounts = {
    contrast: eitherWay(limits.contrast),
    gamma: eitherWay(limits.gamma),
    offset: eitherWay(limits.offset),
    biasField: random() * limits.biasField,
    smoothNoise: random() * limits.smoothNoise,
    noise: random() * limits.noise,
    blur: perAxis(() => eitherWay(limits.blur)),
  };
  if (!Object.values(amounts).flat().some(Boolean)) return amounts;
  const period = 3 + drawIndex(random, 6);
  const [bias, smooth] = [drawSmoothField(random, size, period), drawSmoothField(random, size, period)];
  return { ...amounts, fields: { bias, smooth, noise: drawUniformNoise(random, voxelCount({ size })) } };
}

const changeValues: Stencil = (
  math,
  inputs,
  [tissue, contrast, exponent, offset, biasField, smoothNoise, noise],
) => {
  const { constant, add, sub, mul, min, max, exp, log, relu, gate } = math;
  const [value, flow, grain, speckle] = inputs.map((at) => at(0, 0, 0));
  const excess = sub(value, tissue);
  const level = log(max(add(excess, excess), constant(1e-12)));
  const bright = mul(constant(0.5), exp(add(add(mul(exponent, level), contrast), mul(biasField, flow))));
  const changed = add(min(value, tissue), gate(bright, excess));
  const disturbance = add(offset, add(mul(smoothNoise, grain), mul(noise, speckle)));
  // What a mask or the scan's edge removed stays blank, as it is in prediction.
  return [gate(min(relu(add(changed, disturbance)), constant(1)), math.abs(value))];
};

/** Augments a [z, y, x, 1] patch scaled to 0–1, whose tissue is at `tissueLevel`. You dispose the result. */
export function applyVesselContrast(
  patch: tf.Tensor4D,
  { contrast, gamma, offset, biasField, smoothNoise, noise, blur, fields }: VesselContrast,
  { tissueLevel }: { tissueLevel: number },
): tf.Tensor4D {
  if (!fields) return tf.clone(patch);
  const [nz, ny, nx] = patch.shape;
  return tf.tidy(() => {
    const inputs = [
      blur.reduce(
        (x, tap, axis) => filterAxis(x, [tap, 1 - 2 * tap, tap], { axis, border: 'repeat' }),
        patch,
      ),
      smoothFieldTensor(fields.bias, [nx, ny, nz]),
      smoothFieldTensor(fields.smooth, [nx, ny, nz]),
      tf.tensor(fields.noise),
    ];
    const changed = evaluateStencil({
      stencil: changeValues,
      inputs: inputs.map((input) => tf.reshape(input, [1, nz, ny, nx])),
      parameters: [
        tissueLevel,
        contrast,
        Math.exp(gamma),
        offset,
        biasField,
        smoothNoise,
        Math.sqrt(3) * noise,
      ],
    });
    return tf.reshape<tf.Rank.R4>(changed, patch.shape);
  });
}

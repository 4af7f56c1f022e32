import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, resampleAffine } from '@tomokit/ops3d';
import { type Stencil, evaluateStencil } from '@tomokit/ops3d/kernels';
import { type Random, type Vec3, drawIndex, drawUniform, perAxis, scalingAffine } from '@tomokit/volume';
import type { Sampling } from './recipe.js';
import { tissueLevel } from './window.js';

/** One draw of each of the recipe's changes of intensity. */
export type Look = Omit<Sampling['look'], 'blur'> & { readonly blur: Vec3 };

export function drawLook(random: Random, limits: Sampling['look']): Look {
  const eitherWay = (limit: number): number => drawUniform(random, -limit, limit);
  return {
    contrast: eitherWay(limits.contrast),
    gamma: eitherWay(limits.gamma),
    offset: eitherWay(limits.offset),
    unevenness: random() * limits.unevenness,
    texture: random() * limits.texture,
    noise: random() * limits.noise,
    blur: perAxis(() => eitherWay(limits.blur)),
  };
}

function uniformNoise(shape: number[], random: Random): tf.Tensor {
  const values = new Float32Array(tf.util.sizeFromShape(shape));
  for (let i = 0; i < values.length; i++) values[i] = 2 * random() - 1;
  return tf.tensor(values, shape);
}

/** A smooth field from −1 to 1 that varies over `period` voxels. */
function smoothField(side: number, period: number, random: Random): tf.Tensor {
  const knots = Math.ceil(side / period) + 2;
  return resampleAffine(uniformNoise([knots, knots, knots, 1], random), {
    affine: scalingAffine(
      perAxis(() => 1 / period),
      perAxis(random),
    ),
    size: [side, side, side],
    outside: 'clamp',
  });
}

const changeValues: Stencil = (math, inputs, [contrast, exponent, offset, unevenness, texture, noise]) => {
  const { constant, add, sub, mul, min, max, exp, log, relu, gate } = math;
  const [value, flow, grain, speckle] = inputs.map((at) => at(0, 0, 0));
  const excess = sub(value, constant(tissueLevel));
  const level = log(max(add(excess, excess), constant(1e-12)));
  const bright = mul(constant(0.5), exp(add(add(mul(exponent, level), contrast), mul(unevenness, flow))));
  const changed = add(min(value, constant(tissueLevel)), gate(bright, excess));
  const disturbance = add(offset, add(mul(texture, grain), mul(noise, speckle)));
  // What the mask or the scan's edge removed stays blank, as it is in prediction.
  return [gate(min(relu(add(changed, disturbance)), constant(1)), math.abs(value))];
};

/** A patch of values from 0 to 1, as another scanner might show it. */
export function applyLook(patch: tf.Tensor4D, look: Look, random: Random): tf.Tensor {
  const { contrast, gamma, offset, unevenness, texture, noise, blur } = look;
  if (!Object.values(look).flat().some(Boolean)) return patch.clone();
  const [side] = patch.shape;
  return tf.tidy(() => {
    const period = 3 + drawIndex(random, 6);
    const inputs = [
      blur.reduce(
        (x, tap, axis) => filterAxis(x, [tap, 1 - 2 * tap, tap], { axis, border: 'repeat' }),
        patch,
      ),
      smoothField(side, period, random),
      smoothField(side, period, random),
      uniformNoise(patch.shape, random),
    ];
    return evaluateStencil({
      stencil: changeValues,
      inputs: inputs.map((input) => tf.reshape(input, [1, side, side, side])),
      parameters: [contrast, Math.exp(gamma), offset, unevenness, texture, Math.sqrt(3) * noise],
    });
  });
}

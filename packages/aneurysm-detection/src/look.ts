import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, resampleAffine } from '@tomokit/ops3d';
import { type Random, type Vec3, drawIndex, drawUniform, perAxis, scalingAffine } from '@tomokit/volume';
import type { Sampling } from './recipe.js';
import { takeValues } from './resample.js';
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

/** Two smooth fields from −1 to 1, interleaved, that vary over a random 3 to 8 voxels. */
function smoothFields(side: number, random: Random): Promise<Float32Array> {
  const step = 1 / (3 + drawIndex(random, 6));
  const knots = Math.ceil(side * step) + 2;
  const values = new Float32Array(2 * knots ** 3).map(() => drawUniform(random, -1, 1));
  const affine = scalingAffine([step, step, step], perAxis(random));
  return takeValues(
    tf.tidy(() =>
      resampleAffine(tf.tensor4d(values, [knots, knots, knots, 2]), {
        affine,
        size: [side, side, side],
        outside: 'clamp',
      }),
    ),
  );
}

/** The values of a patch from 0 to 1, as another scanner might show it. The patch is disposed. */
export async function applyLook(patch: tf.Tensor4D, look: Look, random: Random): Promise<Float32Array> {
  const { contrast, gamma, offset, unevenness, texture, noise, blur } = look;
  if (!Object.values(look).flat().some(Boolean)) return takeValues(patch);
  const blurred = tf.tidy(() =>
    blur.reduce((x, tap, axis) => filterAxis(x, [tap, 1 - 2 * tap, tap], { axis, border: 'repeat' }), patch),
  );
  patch.dispose();
  const values = await takeValues(blurred);
  const fields = await smoothFields(patch.shape[0], random);
  const exponent = Math.exp(gamma);
  const noiseWidth = Math.sqrt(12) * noise;
  for (let i = 0; i < values.length; i++) {
    // What the mask or the scan's edge removed stays blank, as it is in prediction.
    if (values[i] === 0) continue;
    let excess = values[i] - tissueLevel;
    if (excess > 0) {
      excess = 0.5 * Math.exp(exponent * Math.log(2 * excess) + contrast + unevenness * fields[2 * i]);
    }
    const value = tissueLevel + offset + excess + texture * fields[2 * i + 1] + noiseWidth * (random() - 0.5);
    values[i] = Math.min(Math.max(value, 0), 1);
  }
  return values;
}

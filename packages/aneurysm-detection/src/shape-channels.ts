import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, untaped } from '@tomokit/ops3d';
import { gaussianTaps } from '@tomokit/ops3d/internal';
import {
  type Arithmetic,
  type Neighbours,
  type Stencil,
  evaluateStencil,
  localShape,
} from '@tomokit/ops3d/kernels';
import { type LabelMap, type Volume, cropVolume, perAxis } from '@tomokit/volume';
import type { Processing } from './recipe.js';

type ShapeOptions = Pick<Processing, 'shapeScalesMm' | 'voxelMm' | 'contextVoxels'>;

/** The blurred value, the slope, three curvatures of the signal and two of its level surface. */
const channelsPerScale = 7;

export function channelCount({
  shapeScalesMm,
  pooled,
}: Pick<Processing, 'shapeScalesMm' | 'pooled'>): number {
  return (pooled ? 2 : 1) * (1 + channelsPerScale * shapeScalesMm.length);
}

export const blurTaps = (sigma: number): number[] => gaussianTaps(sigma, Math.ceil(2.5 * sigma));

function blur(cubes: tf.Tensor, sigma: number): tf.Tensor {
  const weights = blurTaps(sigma);
  return [1, 2, 3].reduce((x, axis) => filterAxis(x, weights, { axis, border: 'repeat' }), cubes);
}

/** cos(acos(x) / 3) to 10⁻⁶ is this least-squares polynomial in √((1 + x) / 2), highest power first. */
const cosineOfThird = [
  0.001138489, -0.006107035, 0.016038063, -0.030200054, 0.052814985, -0.111030397, 0.577345935, 0.500000057,
];

/** Keeps flat regions from dividing by zero. */
const tiny = 1e-12;

/** One scale's channels. Derivatives are multiplied by `sigma`, which makes the scales comparable. */
function describeScale<V>(math: Arithmetic<V>, at: Neighbours<V>, sigma: V): V[] {
  const { constant, add, sub, mul, div, abs, sqrt, min, max } = math;
  const times = (factor: number, value: V): V => mul(constant(factor), value);
  const square = (value: V): V => mul(value, value);
  const dot = (a: V[], b: V[]): V => a.map((value, i) => mul(value, b[i])).reduce((x, y) => add(x, y));

  const { differences: gradient, seconds, mixed } = localShape(math, at);
  const mean = times(1 / 3, add(add(seconds[0], seconds[1]), seconds[2]));
  // The Hessian less its mean eigenvalue.
  const diagonal = seconds.map((second) => sub(second, mean));
  const [[xx, yy, zz], [xy, xz, yz]] = [diagonal, mixed];
  const norm = add(dot(diagonal, diagonal), times(2, dot(mixed, mixed)));
  const spread = add(sqrt(times(1 / 6, norm)), constant(tiny));
  const minor = (a: V, b: V, c: V, d: V): V => sub(mul(a, b), mul(c, d));
  const determinant = dot(
    [xx, xy, xz],
    [minor(yy, zz, yz, yz), minor(yz, xz, xy, zz), minor(xy, yz, yy, xz)],
  );
  const skew = div(determinant, times(2, mul(spread, square(spread))));
  const root = sqrt(min(max(times(0.5, add(skew, constant(1))), constant(0)), constant(1)));
  const cosine = cosineOfThird
    .map((value) => constant(value))
    .reduce((sum, next) => add(mul(sum, root), next));
  const sine = sqrt(times(3, abs(sub(constant(1), square(cosine)))));

  // The same Hessian within the plane across the gradient, from its trace and its norm there.
  const slopeSquared = add(dot(gradient, gradient), constant(tiny));
  const turned = [
    [xx, xy, xz],
    [xy, yy, yz],
    [xz, yz, zz],
  ].map((row) => dot(row, gradient));
  const along = div(dot(gradient, turned), slopeSquared);
  const gapSquared = add(
    sub(times(0.5, norm), div(dot(turned, turned), slopeSquared)),
    times(0.25, square(along)),
  );
  const [middle, gap] = [sub(mean, times(0.5, along)), sqrt(abs(gapSquared))];

  const gain = times(4, square(sigma));
  return [
    at(0, 0, 0),
    mul(times(2, sigma), sqrt(slopeSquared)),
    mul(times(2, gain), add(mean, times(2, mul(spread, cosine)))),
    mul(gain, add(mean, mul(spread, sub(sine, cosine)))),
    mul(gain, sub(mean, mul(spread, add(sine, cosine)))),
    mul(times(2, gain), add(middle, gap)),
    mul(gain, sub(middle, gap)),
  ];
}

export const describe: Stencil = (math, [roots, ...blurred], sigmas) => [
  roots(0, 0, 0),
  ...blurred.flatMap((at, scale) => describeScale(math, at, sigmas[scale])),
];

/** A cube without its outer `rim` voxels. */
export function withoutRim<Cube extends Volume | LabelMap>(cube: Cube, rim: number): Cube {
  return cropVolume(cube, { start: [rim, rim, rim], size: perAxis((axis) => cube.size[axis] - 2 * rim) });
}

/**
 * The network's input for cubes of [count, z, y, x], without their rims and with channels last: the scan, then
 * at each scale its blurred value, slope and Hessian eigenvalues, largest first. None changes when the anatomy
 * turns, so the network need not learn a bulge in every orientation.
 */
export function shapeChannels(cubes: tf.Tensor, options: ShapeOptions): tf.Tensor5D {
  const { shapeScalesMm, voxelMm, contextVoxels: rim } = options;
  const sigmas = shapeScalesMm.map((scaleMm) => scaleMm / voxelMm);
  return untaped(() => {
    // The square root narrows the gap between dim and bright vessels.
    const values = sigmas.length > 0 ? tf.sqrt(cubes) : cubes;
    const inputs = [values, ...sigmas.map((sigma) => tf.tidy(() => blur(values, sigma)))];
    return evaluateStencil({ stencil: describe, inputs, parameters: sigmas, rim }) as tf.Tensor5D;
  });
}

import * as tf from '@tensorflow/tfjs-core';
import { type Stencil, eitherSide, evaluateStencil, localShape } from '@tomokit/ops3d/kernels';

export const weakEdge = 2;
export const strongEdge = 3;

/** Keeps flat regions from dividing by zero. Differences are twice the gradient, so it is four times ITK's. */
const flatness = 4e-4;

/** The second derivative along the gradient, in voxel units. */
const curvatureAlongGradient: Stencil = (math, [image]) => {
  const { constant, add, mul, div } = math;
  const { differences, seconds, mixed } = localShape(math, image);
  const [x, y, z] = differences;
  const squares = differences.map((difference) => mul(difference, difference));
  const pure = squares.map((square, axis) => mul(square, seconds[axis])).reduce((a, b) => add(a, b));
  const crossed = add(add(mul(mul(x, y), mixed[0]), mul(mul(x, z), mixed[1])), mul(mul(y, z), mixed[2]));
  return [
    div(
      add(pure, add(crossed, crossed)),
      squares.reduce((a, b) => add(a, b), constant(flatness)),
    ),
  ];
};

const markPeaks: Stencil = ({ constant, add, sub, mul, max, abs, gate }, [image, curvature], thresholds) => {
  const one = constant(1);
  const unless = (value: typeof one, positive: typeof one) => sub(value, gate(value, positive));
  const differences = eitherSide(image).map(([before, after]) => sub(after, before));
  const squared = differences.reduce((sum, d) => add(sum, mul(d, d)), constant(flatness));
  const [here, sides] = [curvature(0, 0, 0), eitherSide(curvature)];
  const thirdDerivative = sides
    .map(([before, after], axis) => mul(differences[axis], sub(after, before)))
    .reduce((a, b) => add(a, b));
  // A change of sign belongs to the voxel nearer to zero. A tie goes to the lower of the two.
  const size = abs(here);
  const crossesZero = sides
    .flatMap(([before, after]) => [
      unless(gate(one, sub(abs(before), size)), mul(before, here)),
      unless(unless(gate(one, abs(sub(after, here))), sub(size, abs(after))), mul(after, here)),
    ])
    .reduce((a, b) => max(a, b));
  const [low, high] = thresholds.map((threshold) =>
    sub(squared, mul(constant(4), mul(threshold, threshold))),
  );
  const mark = add(gate(constant(weakEdge), low), gate(constant(strongEdge - weakEdge), high));
  return [unless(gate(mark, crossesZero), thirdDerivative)];
};

/** For an image of [1, z, y, x]: `weakEdge` or `strongEdge` where the gradient peaks, and 0 elsewhere. */
export function markCandidates(blurred: tf.Tensor, low: number, high: number): tf.Tensor {
  const curvature = evaluateStencil({ stencil: curvatureAlongGradient, inputs: [blurred] });
  const inputs = [blurred, tf.reshape(curvature, blurred.shape)];
  return evaluateStencil({ stencil: markPeaks, inputs, parameters: [low, high] });
}

import * as tf from '@tensorflow/tfjs-core';
import * as kernels from '@tomokit/ops3d/kernels';
import type { Finish } from '../programs/finish.js';
import { type Window, multiply } from '../programs/multiply.js';
import { planConvolution } from '../programs/winograd-plan.js';
import { winogradConvolve, winogradFilterGradient } from '../programs/winograd.js';
import { BACKEND_NAME, engine } from './strided.js';

type Geometry = kernels.Geometry;
const ones = [1, 1, 1];

function windowOf({ outShape, filterShape, strides, dilations, padBefore }: Geometry, spread = ones): Window {
  return {
    counts: outShape.slice(1, 4),
    taps: filterShape.slice(0, 3),
    strides,
    dilations,
    padBefore,
    spread,
  };
}

function convolveAny(
  x: tf.Tensor,
  filter: tf.Tensor,
  geometry: Geometry,
  finish?: Finish,
  spread?: number[],
): tf.Tensor {
  const shape = [...geometry.outShape];
  const columns = shape[4];
  const size = { rows: tf.util.sizeFromShape(shape) / columns, depth: filter.size / columns, columns };
  return tf.reshape(
    multiply({ ...finish, ...size, left: x, right: filter, window: windowOf(geometry, spread) }),
    shape,
  );
}

function filterGradientAny(x: tf.Tensor, dy: tf.Tensor, geometry: Geometry): tf.Tensor {
  const shape = [...geometry.filterShape];
  const columns = shape[4];
  const size = { rows: tf.util.sizeFromShape(shape) / columns, depth: dy.size / columns, columns };
  return tf.reshape(
    multiply({ ...size, left: x, right: dy, window: windowOf(geometry), transposed: true }),
    shape,
  );
}

/** The filter mirrored, with a run of its inputs as the outputs. */
function adjointFilter(filter: tf.Tensor, firstChannel = 0, channels = filter.shape[3]!): tf.Tensor {
  const [inputs, outputs] = filter.shape.slice(3);
  const tapStride = inputs * outputs;
  const view = {
    tensor: filter,
    offset: filter.size - tapStride + firstChannel * outputs,
    strides: [-tapStride, 1, outputs],
  };
  const adjoint = kernels.copyOfView(engine, view, [filter.size / tapStride, outputs, channels]);
  return tf.reshape(adjoint, [...filter.shape.slice(0, 3), outputs, channels]);
}

function convolveTransposed(dy: tf.Tensor, filter: tf.Tensor, geometry: Geometry): tf.Tensor {
  const { inShape, filterShape, strides, dilations } = geometry;
  const padBefore = geometry.padBefore.map(
    (zeros, axis) => (filterShape[axis] - 1) * dilations[axis] - zeros,
  );
  const adjoint = { ...geometry, outShape: inShape, strides: ones, padBefore };
  return convolveAny(dy, adjointFilter(filter), adjoint, {}, [...strides]);
}

function geometryOf(x: tf.Tensor, filterShape: number[], padding: kernels.Padding): Geometry {
  const outShape = [x.shape[0], ...kernels.convolvedSize(x, padding, filterShape[0]), filterShape[4]];
  const padBefore = padding.map(([before]) => before);
  return { inShape: x.shape, outShape, filterShape, strides: ones, dilations: ones, padBefore };
}

function convolutionOf({ outShape, filterShape }: Geometry): kernels.Convolution {
  const [taps, , , inputs, outputs] = filterShape;
  return { batch: outShape[0], size: outShape.slice(1, 4), taps, inputs, outputs };
}

function convolve(args: kernels.ConvolveArgs): tf.Tensor {
  const { inputs, filter, padding, bias, residual, relu } = args;
  const geometry = geometryOf(inputs[0], filter.shape, padding);
  const plan = planConvolution(convolutionOf(geometry)).winograd;
  const joined = () => (inputs.length > 1 ? tf.concat([...inputs], 4) : inputs[0]);
  if (!plan) return convolveAny(joined(), filter, geometry, { bias, residual, relu });
  const joinsInVectors = inputs.slice(0, -1).every(({ shape }) => shape[4]! % 4 === 0);
  return winogradConvolve(joinsInVectors ? args : { ...args, inputs: [joined()] }, geometry.outShape, plan);
}

function filterGradient({ inputs, dy, padding, taps }: kernels.FilterGradientArgs): tf.Tensor {
  const parts = inputs.map((x) => {
    const geometry = geometryOf(x, [taps, taps, taps, x.shape[4]!, dy.shape[4]!], padding);
    const plan = planConvolution(convolutionOf(geometry), true).winograd;
    return tf.tidy(() =>
      plan ? winogradFilterGradient(x, dy, padding, plan) : filterGradientAny(x, dy, geometry),
    );
  });
  return parts.length > 1 ? tf.concat(parts, 3) : parts[0];
}

export function registerConvolutions(): void {
  kernels.accelerate(kernels.convolve, BACKEND_NAME, convolve);
  kernels.accelerate(kernels.convolveFilterGradient, BACKEND_NAME, filterGradient);
  kernels.accelerate(
    kernels.convolveInputGradient,
    BACKEND_NAME,
    ({ dy, filter, padding, firstChannel, channels }) =>
      convolve({
        inputs: [dy],
        filter: adjointFilter(filter, firstChannel, channels),
        padding: kernels.adjointPadding(padding, filter.shape[0]),
      }),
  );
  kernels.registerStockConvolutions(engine, { convolveAny, convolveTransposed, filterGradientAny });
}

import { type OnnxGraph, type OnnxValue, cropRim, spatialAxes } from '@tomokit/model-file/onnx';
import type { Arithmetic, Neighbours } from '@tomokit/ops3d/kernels';
import type { Processing } from './recipe.js';
import { blurTaps, describe } from './shape-channels.js';

function arithmeticOn(graph: OnnxGraph): Arithmetic<OnnxValue> {
  const operator =
    (type: string) =>
    (...inputs: OnnxValue[]) =>
      graph.op(type, inputs);
  return {
    constant: (value) => graph.floats(value),
    add: operator('Add'),
    sub: operator('Sub'),
    mul: operator('Mul'),
    div: operator('Div'),
    min: operator('Min'),
    max: operator('Max'),
    abs: operator('Abs'),
    sqrt: operator('Sqrt'),
    exp: operator('Exp'),
    log: operator('Log'),
    relu: operator('Relu'),
    gate: (value, condition) => graph.op('Mul', [value, graph.op('Relu', [graph.op('Sign', [condition])])]),
  };
}

function blur(graph: OnnxGraph, volume: OnnxValue, sigma: number): OnnxValue {
  const data = Float32Array.from(blurTaps(sigma));
  const reach = data.length >> 1;
  return spatialAxes.reduce((x, axis) => {
    const padded = graph.op('Pad', [x, graph.ints([reach, reach]), '', graph.ints([axis])], { mode: 'edge' });
    const taps = graph.weight('blur', { shape: [1, 1, 1, 1, 1].with(axis, data.length), data });
    return graph.op('Conv', [padded, taps]);
  }, volume);
}

/** Adds `shapeChannels` to an ONNX graph: from [batch, 1, z, y, x] to [batch, channels, z, y, x] without the rim. */
export function addShapeChannels(graph: OnnxGraph, scan: OnnxValue, processing: Processing): OnnxValue {
  const { shapeScalesMm, voxelMm, contextVoxels: rim } = processing;
  const sigmas = shapeScalesMm.map((scaleMm) => scaleMm / voxelMm);
  const values = sigmas.length > 0 ? graph.op('Sqrt', [scan]) : scan;
  const inputs = [values, ...sigmas.map((sigma) => blur(graph, values, sigma))].map(
    (input): Neighbours<OnnxValue> =>
      (x, y, z) =>
        cropRim(graph, input, rim, [z, y, x]),
  );
  const parameters = sigmas.map((sigma) => graph.floats(sigma));
  return graph.op('Concat', describe(arithmeticOn(graph), inputs, parameters), { axis: 1 });
}

import { type Activation, activate, gelu as geluOf } from '@tomokit/ops3d';
import { TomokitError } from '@tomokit/volume';
import { type Layer, type Value, apply } from '../value.js';

export const isActive = ({ relu, leakyRelu }: Activation): boolean => !!relu || leakyRelu !== undefined;

/** Throws unless the shapes agree on their first `axes`, so far as they are known. */
export function checkAlike(layer: string, [first, ...others]: readonly Value[], axes = Infinity): void {
  const differs = ({ shape }: Value): boolean =>
    shape.length !== first.shape.length ||
    shape.some((side, axis) => axis < axes && Math.abs(side - first.shape[axis]) > 0);
  const other = others.find(differs);
  if (!other) return;
  const [a, b] = [first, other].map(({ shape }) => `[${shape.map((side) => side || '?').join(', ')}]`);
  throw new TomokitError('bad-argument', `${layer} cannot join ${a} and ${b}`);
}

export const activateLayer: Layer<{ x: Value; residual?: Value }, Activation> = {
  shape({ x, residual }) {
    if (residual) checkAlike('add', [x, residual]);
    return x.shape;
  },
  run: ({ x, residual }, { settings }) => activate(x, { residual, ...settings }),
  onnx({ x, residual }, { settings: { leakyRelu } }, graph) {
    if (residual) return graph.op('Add', [x, residual]);
    return leakyRelu === undefined
      ? graph.op('Relu', [x])
      : graph.op('LeakyRelu', [x], { alpha: { float: leakyRelu } });
  },
  saves: (value) => (isActive(value.settings) ? [value] : []),
};

/** Adds two values of the same shape. The sum may be fused into the layer that makes `x`. */
export const add = (x: Value, residual: Value): Value => apply(activateLayer, { x, residual }, {});

/** Sets what is negative to 0. */
export const relu = (x: Value): Value => apply(activateLayer, { x }, { relu: true });

/** Multiplies what is negative by `slope`. */
export const leakyRelu = (x: Value, slope = 0.01): Value => apply(activateLayer, { x }, { leakyRelu: slope });

const geluLayer: Layer<{ x: Value }, undefined> = {
  shape: ({ x }) => x.shape,
  run: ({ x }) => geluOf(x),
  onnx: ({ x }, _, graph) => graph.op('Gelu', [x]),
};

/** The Gaussian error linear unit, in PyTorch's default form. */
export const gelu = (x: Value): Value => apply(geluLayer, { x }, undefined);

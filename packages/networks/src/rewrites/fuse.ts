// tfjs is eager, so each layer is a pass over memory. These rewrites fuse adjacent layers into one operation.
import { linear } from '@tomokit/ops3d';
import { activateLayer, isActive } from '../layers/activation.js';
import { type ConvOperands, type ConvSettings, convLayer, denseLayer } from '../layers/convolution.js';
import { batchNormLayer, groupNormLayer } from '../layers/norms.js';
import { sampleLayer } from '../layers/points.js';
import { concatLayer } from '../layers/resizing.js';
import { type Value, channelsOf, derive, revise } from '../value.js';
import { type Inner, type Rewrite, isMadeBy } from './rewrite.js';

/** `x`, if it is a convolution that may be fused, and has no norm, residual or activation fused in yet. */
export function bareConv(x: Value, inner: Inner): Value<ConvOperands, ConvSettings> | undefined {
  const made = inner(x, convLayer);
  return made && !made.settings.norm && !made.operands.residual && !isActive(made.settings)
    ? made
    : undefined;
}

const joinInputs: Rewrite = (value, inner) => {
  if (!isMadeBy(value, convLayer)) return undefined;
  const joined = value.operands.x.length === 1 ? inner(value.operands.x[0], concatLayer, true) : undefined;
  return joined && revise(value, { x: joined.operands.parts });
};

const fuseNorm: Rewrite = (value, inner) => {
  if (!isMadeBy(value, groupNormLayer) || value.settings.bySlice) return undefined;
  const [{ x, scale, offset }, { epsilon, groups }] = [value.operands, value.settings];
  const made = bareConv(x, inner);
  return made && revise(made, { scale, offset }, { norm: { epsilon, groups } });
};

const fuseSum: Rewrite = (value, inner) => {
  if (!isMadeBy(value, activateLayer) || !value.operands.residual) return undefined;
  const { x, residual } = value.operands;
  const made: Value | undefined = inner(x, convLayer) ?? inner(x, denseLayer) ?? inner(x, sampleLayer);
  return made && !made.operands.residual && !isActive(made.settings ?? {})
    ? revise(made, { residual })
    : undefined;
};

const fuseActivation: Rewrite = (value, inner) => {
  if (!isMadeBy(value, activateLayer) || value.operands.residual) return undefined;
  const { x } = value.operands;
  const made: Value | undefined =
    inner(x, convLayer) ?? inner(x, groupNormLayer) ?? inner(x, batchNormLayer) ?? inner(x, activateLayer);
  return made && !isActive(made.settings!) ? revise(made, {}, value.settings) : undefined;
};

const fuseInputRelu: Rewrite = (value, inner) => {
  if (!isMadeBy(value, denseLayer)) return undefined;
  const made = inner(value.operands.x, activateLayer, true);
  return made?.settings.relu && !made.operands.residual
    ? revise(value, { x: made.operands.x }, { reluInput: true })
    : undefined;
};

/** Merges a dense layer that adds channels with a dense layer straight after it, into one matrix. */
const mergeDense: Rewrite = (value, inner) => {
  if (!isMadeBy(value, denseLayer) || value.settings.reluInput) return undefined;
  const first = inner(value.operands.x, denseLayer, true);
  if (!first?.operands.bias || first.operands.residual || channelsOf(first.operands.x) >= channelsOf(first))
    return undefined;
  const through = (x: Value, bias?: Value): Value =>
    derive(
      { x, matrix: value.operands.matrix, bias },
      x.shape.with(-1, channelsOf(value)),
      ({ x, matrix, bias }) => linear(x, matrix, { bias }),
    );
  const { x, matrix, bias } = first.operands;
  return revise(
    value,
    { x, matrix: through(matrix), bias: through(bias, value.operands.bias) },
    first.settings,
  );
};

export const fuse: Rewrite = (value, inner) =>
  joinInputs(value, inner) ??
  fuseNorm(value, inner) ??
  fuseSum(value, inner) ??
  fuseActivation(value, inner) ??
  fuseInputRelu(value, inner) ??
  mergeDense(value, inner);

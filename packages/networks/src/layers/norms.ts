import * as tf from '@tensorflow/tfjs-core';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import * as ops from '@tomokit/ops3d';
import { type Formula, evaluateFormula } from '@tomokit/ops3d/kernels';
import { type As, type Layer, type Value, apply, channelsOf, isVolume } from '../value.js';
import { type Role, weight } from '../weights.js';

/** The options of the norms. */
export interface NormOptions {
  /** Added to the variance. Default 10⁻⁵. */
  readonly epsilon?: number;
  /** Whether the norm learns a scale and an offset, as `batchNorm` always does. Default true. */
  readonly affine?: boolean;
  /** Of `groupNorm`: the groups of channels that are normalised together. Default 1. */
  readonly groups?: number;
  /** Of `groupNorm` and `instanceNorm`: each slice along z has its own statistics, as in a 2D network. */
  readonly bySlice?: boolean;
}

const perChannel = (x: Value, name: string, role: Role): Value => weight(name, role, [channelsOf(x)]);
const affineOf = (x: Value, name: string) => ({
  scale: perChannel(x, name, 'scale'),
  offset: perChannel(x, name, 'offset'),
});

type NormOperands = { x: Value; scale?: Value; offset?: Value };

function addNorm(
  graph: OnnxGraph,
  { x, scale, offset }: As<NormOperands, OnnxValue>,
  value: Value<NormOperands, { epsilon: number }>,
  mean: (values: OnnxValue) => OnnxValue,
): OnnxValue {
  const centred = graph.op('Sub', [x, mean(x)]);
  const variance = graph.op('Add', [
    mean(graph.op('Mul', [centred, centred])),
    graph.floats(value.settings.epsilon),
  ]);
  const normalised = graph.op('Div', [centred, graph.op('Sqrt', [variance])]);
  if (!scale || !offset) return normalised;
  const [gain, shift] = [scale, offset].map((part) =>
    isVolume(value) ? graph.op('Unsqueeze', [part, graph.ints([1, 2, 3])]) : part,
  );
  return graph.op('Add', [graph.op('Mul', [normalised, gain]), shift]);
}

type GroupSettings = ops.Activation & { epsilon: number; groups: number; bySlice?: boolean };

export const groupNormLayer: Layer<NormOperands, GroupSettings> = {
  shape: ({ x }) => x.shape,
  run({ x, ...affine }, { settings: { bySlice, ...settings } }) {
    const normalise = (samples: tf.Tensor) => ops.groupNorm(samples, { ...affine, ...settings });
    return bySlice ? tf.reshape(normalise(tf.reshape(x, [-1, ...x.shape.slice(2)])), x.shape) : normalise(x);
  },
  onnx(operands, value, graph) {
    const { groups, bySlice } = value.settings;
    const [op, channels] = [graph.op.bind(graph), channelsOf(value)];
    // Axis by axis, since one float32 sum of millions of values drifts.
    function mean(values: OnnxValue): OnnxValue {
      const each = (bySlice ? [4, 3] : [4, 3, 2]).reduce(
        (rest, axis) => op('ReduceMean', [rest, graph.ints([axis])]),
        values,
      );
      if (groups === channels) return each;
      const grouped = op('Reshape', [each, graph.ints([0, groups, channels / groups, -1])]);
      const spread = op('Expand', [op('ReduceMean', [grouped, graph.ints([2])]), op('Shape', [grouped])]);
      return op('Reshape', [spread, graph.ints([0, channels, -1, 1, 1])]);
    }
    return addNorm(graph, operands, value, mean);
  },
};

/** Normalises each volume's groups of channels. Its weights are `name.scale` and `name.offset`. */
export function groupNorm(x: Value, name: string, options: NormOptions = {}): Value {
  const { epsilon = 1e-5, affine = true, groups = 1, bySlice } = options;
  return apply(groupNormLayer, { x, ...(affine && affineOf(x, name)) }, { epsilon, groups, bySlice });
}

/** `groupNorm` with a group for each channel. */
export const instanceNorm = (x: Value, name: string, options: Omit<NormOptions, 'groups'> = {}): Value =>
  groupNorm(x, name, { ...options, groups: channelsOf(x) });

const layerNormLayer: Layer<NormOperands, { epsilon: number }> = {
  shape: ({ x }) => x.shape,
  run: ({ x, ...affine }, { settings }) => ops.layerNorm(x, { ...affine, ...settings }),
  onnx: (operands, value, graph) =>
    addNorm(graph, operands, value, (values) =>
      graph.op('ReduceMean', [values, graph.ints([isVolume(value) ? 1 : 2])]),
    ),
};

/** Normalises each voxel's or point's channels. */
export function layerNorm(
  x: Value,
  name: string,
  options: Pick<NormOptions, 'epsilon' | 'affine'> = {},
): Value {
  const { epsilon = 1e-5, affine = true } = options;
  return apply(layerNormLayer, { x, ...(affine && affineOf(x, name)) }, { epsilon });
}

/** Updates the running statistics. Training skips the `bias` before the norm, so it joins the mean here. */
const follow: Formula = ({ add, mul }, oldMean, oldVariance, mean, variance, bias, unbias, kept, taken) => [
  add(mul(oldMean, kept), mul(add(mean, bias), taken)),
  add(mul(oldVariance, kept), mul(mul(variance, unbias), taken)),
];

type BatchOperands = Record<'x' | 'scale' | 'offset' | 'mean' | 'variance', Value> & { bias?: Value };

export const batchNormLayer: Layer<BatchOperands, ops.Activation & { epsilon: number }> = {
  shape: ({ x }) => x.shape,
  run({ x, scale, offset, mean, variance, bias }, { settings }, { training, momentum }) {
    if (!training) {
      const { epsilon, ...activation } = settings;
      const gain = tf.div(scale, tf.sqrt(tf.add(variance, epsilon)));
      return ops.activate(tf.add(tf.mul(tf.sub(x, mean), gain), offset), activation);
    }
    const batch = ops.batchNorm(x, { scale, offset, ...settings });
    const samples = x.size / mean.size;
    ops.untaped(() => {
      const running = [mean, variance] as tf.Variable[];
      const scalars = [samples / Math.max(samples - 1, 1), momentum, 1 - momentum].map((n) => tf.scalar(n));
      const operands = [...running, batch.mean, batch.variance, bias ?? tf.scalar(0), ...scalars];
      evaluateFormula({ formula: follow, operands }).forEach((next, i) => running[i].assign(next));
    });
    return batch.output;
  },
  onnx: ({ x, scale, offset, mean, variance }, { settings }, graph) =>
    graph.op('BatchNormalization', [x, scale, offset, mean, variance], {
      epsilon: { float: settings.epsilon },
    }),
};

/**
 * Normalises each channel: in training by the batch's statistics, and in prediction by the running `name.mean` and
 * `name.variance`. That variance is unbiased, as PyTorch's is.
 */
export const batchNorm = (
  x: Value,
  name: string,
  { epsilon = 1e-5 }: Pick<NormOptions, 'epsilon'> = {},
): Value =>
  apply(
    batchNormLayer,
    { x, ...affineOf(x, name), mean: perChannel(x, name, 'mean'), variance: perChannel(x, name, 'variance') },
    { epsilon },
  );

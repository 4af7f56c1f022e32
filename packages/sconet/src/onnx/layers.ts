// Volumes are [batch, channels, z, y, x], and lists of points [batch, points, channels].
import type { Weights } from '@tomokit/model-file';
import { type OnnxGraph, type OnnxValue, convolve, maxPool, sidesOf } from '@tomokit/model-file/onnx';
import { blockCount } from '../parameters.js';

const float32 = 1;

/** One network's weights, and the graph that its layers go into. */
export interface Network {
  readonly graph: OnnxGraph;
  readonly weights: Weights;
  /** Whether each slice is a sample of its own, as in the 2D U-Net. */
  readonly bySlice?: boolean;
}

export function dense({ graph, weights }: Network, x: OnnxValue, name: string): OnnxValue {
  const [weight, bias] = [`${name}.weight`, `${name}.bias`];
  const product = graph.op('MatMul', [x, graph.weight(weight, weights[weight])]);
  return bias in weights ? graph.op('Add', [product, graph.weight(bias, weights[bias])]) : product;
}

export function residualBlock(network: Network, x: OnnxValue, name: string): OnnxValue {
  const { graph, weights } = network;
  const layer = (input: OnnxValue, part: string) =>
    dense(network, graph.op('Relu', [input]), `${name}.${part}`);
  const shortcut = `${name}.shortcut.weight` in weights ? dense(network, x, `${name}.shortcut`) : x;
  return graph.op('Add', [shortcut, layer(layer(x, 'a'), 'b')]);
}

/** From each query's latent features to its logits. */
export function occupancyDecoder(network: Network, features: OnnxValue): OnnxValue {
  const { graph } = network;
  let x: OnnxValue | undefined;
  for (let block = 0; block < blockCount; block++) {
    const share = dense(network, features, `decoder.latent${block}`);
    x = residualBlock(network, x ? graph.op('Add', [x, share]) : share, `decoder.block${block}`);
  }
  return dense(network, graph.op('Relu', [x!]), 'decoder.output');
}

/** Continuous x, y, z indices of a volume's voxels, from −1 to 1 between its outer faces. */
export function acrossFaces(graph: OnnxGraph, volume: OnnxValue, indices: OnnxValue): OnnxValue {
  const sides = graph.op('Gather', [sidesOf(graph, volume), graph.ints([2, 1, 0])]);
  const halfSides = graph.op('Mul', [graph.op('Cast', [sides], { to: float32 }), graph.floats(0.5)]);
  const fromCorner = graph.op('Add', [indices, graph.floats(0.5)]);
  return graph.op('Sub', [graph.op('Div', [fromCorner, halfSides]), graph.floats(1)]);
}

export const upsample = (graph: OnnxGraph, x: OnnxValue, block: readonly number[] = [2, 2, 2]): OnnxValue =>
  graph.op('Resize', [x, '', graph.floats([1, 1, ...block])], {
    coordinate_transformation_mode: 'asymmetric',
    nearest_mode: 'floor',
  });

/** A volume's values at x, y, z from −1 to 1, which are its outer voxels' `centres` or their outer `faces`. */
export function sample(
  graph: OnnxGraph,
  volume: OnnxValue,
  at: OnnxValue,
  ends: 'centres' | 'faces',
): OnnxValue {
  const values = graph.op('GridSample', [volume, graph.op('Unsqueeze', [at, graph.ints([1, 2])])], {
    align_corners: ends === 'centres' ? 1 : 0,
    padding_mode: 'border',
  });
  return graph.op('Transpose', [graph.op('Squeeze', [values, graph.ints([2, 3])])], { perm: [0, 2, 1] });
}

/** Group norm with one group. Its means go axis by axis, since one float32 sum of millions of values drifts. */
export function normalise({ graph, weights, bySlice }: Network, x: OnnxValue, unit: string): OnnxValue {
  const axes = bySlice ? [4, 3, 1] : [4, 3, 2, 1];
  const mean = (values: OnnxValue) =>
    axes.reduce((rest, axis) => graph.op('ReduceMean', [rest, graph.ints([axis])]), values);
  const [scale, offset] = [`${unit}.scale`, `${unit}.offset`].map((name) =>
    graph.weight(name, { data: weights[name].data, shape: [...weights[name].shape, 1, 1, 1] }),
  );
  const centred = graph.op('Sub', [x, mean(x)]);
  const variance = mean(graph.op('Mul', [centred, centred]));
  const gain = graph.op('Div', [scale, graph.op('Sqrt', [graph.op('Add', [variance, graph.floats(1e-5)])])]);
  return graph.op('Add', [graph.op('Mul', [centred, gain]), offset]);
}

export function unet(network: Network, grid: OnnxValue, levels: number): OnnxValue {
  const { graph, weights, bySlice } = network;
  const block = [bySlice ? 1 : 2, 2, 2];

  function unit(name: string, x: OnnxValue): OnnxValue {
    const input = `${name}.scale` in weights ? normalise(network, x, name) : x;
    return graph.op('Relu', [convolve(graph, input, weights, `${name}.filter`)]);
  }
  const convolveTwice = (name: string, x: OnnxValue) => unit(`unet.${name}.b`, unit(`unet.${name}.a`, x));

  function descend(x: OnnxValue, level: number): OnnxValue {
    const skip = convolveTwice(`down${level}`, x);
    if (level === levels - 1) return skip;
    const coarse = descend(maxPool(graph, skip, block), level + 1);
    const raised = upsample(graph, coarse, block);
    return convolveTwice(`up${level}`, graph.op('Concat', [skip, raised], { axis: 1 }));
  }

  return convolve(graph, descend(grid, 0), weights, 'unet.output.weight', 'unet.output.bias');
}

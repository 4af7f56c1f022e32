import type { Weights } from '@tomokit/model-file';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import {
  type BaselineConfig,
  type ImplicitUNetConfig,
  describeBaseline,
  describeImplicitUNet,
} from '@tomokit/networks';
import { addNetwork } from '@tomokit/networks/onnx';
import type { SconetConfig } from './config.js';
import { describeSconet } from './description.js';

/** The values of a graph that `addSconet` reads. */
export interface SconetInputs {
  /** [batch, points, 3] */
  readonly positions: OnnxValue;
  /** [batch, points, descriptorSize] */
  readonly descriptors: OnnxValue;
  /** [batch, queries, 3] */
  readonly queries: OnnxValue;
}

/** Adds what `Sconet`'s `encode` and `decode` compute to an ONNX graph. Gives logits of [batch, queries, classes]. */
export function addSconet(
  graph: OnnxGraph,
  { positions, descriptors, queries }: SconetInputs,
  config: SconetConfig,
  weights: Weights,
): OnnxValue {
  return addNetwork(graph, describeSconet(config), weights, { positions, descriptors, queries });
}

/** Adds a U-Net or SwinUNETR-V2 to an ONNX graph: [batch, 1, z, y, x] to logits [batch, classes, z, y, x]. */
export function addBaselineUNet(
  graph: OnnxGraph,
  patches: OnnxValue,
  config: BaselineConfig,
  weights: Weights,
): OnnxValue {
  return addNetwork(graph, describeBaseline(config), weights, { image: patches });
}

/**
 * Adds an `impulse` to an ONNX graph: from patches of [batch, 1, z, y, x] and continuous voxel indices of
 * [batch, queries, 3], x first, to logits of [batch, queries, classes].
 */
export function addImpulse(
  graph: OnnxGraph,
  { patches, queries }: { readonly patches: OnnxValue; readonly queries: OnnxValue },
  config: BaselineConfig,
  weights: Weights,
): OnnxValue {
  return addNetwork(graph, describeBaseline(config), weights, { image: patches, queries });
}

/** A convolution with this filter and a stride of 2 moves each 2×2×2 block into channels. */
const blockToChannels = { shape: [8, 1, 2, 2, 2], data: new Float32Array(64).map((_, i) => +(i % 9 === 0)) };

/**
 * Adds an implicit U-Net to an ONNX graph. `patches` is [batch, 3, z, y, x], with each voxel's intensity, x and y;
 * `queries` has continuous voxel indices as [batch, queries, 3], x first. The logits are [batch, queries, classes].
 */
export function addImplicitUNet(
  graph: OnnxGraph,
  { patches, queries }: { readonly patches: OnnxValue; readonly queries: OnnxValue },
  config: ImplicitUNetConfig,
  weights: Weights,
): OnnxValue {
  const [image, places] = [[0], [1, 2]].map((channels) =>
    graph.op('Gather', [patches, graph.ints(channels)], { axis: 1 }),
  );
  const block = { kernel_shape: [2, 2, 2], strides: [2, 2, 2] };
  const intensities = graph.op('Conv', [image, graph.weight('cells', blockToChannels)], block);
  const cells = graph.op('Concat', [intensities, graph.op('AveragePool', [places], block)], { axis: 1 });
  return addNetwork(graph, describeImplicitUNet(config), weights, { cells, image, queries });
}

import type { Weights } from '@tomokit/model-file';
import { type OnnxGraph, type OnnxValue, convolve, maxPool } from '@tomokit/model-file/onnx';
import { type BaselineConfig, checkBaselineWeights } from '../baseline.js';
import { type Network, acrossFaces, dense, normalise, occupancyDecoder, sample, unet } from './layers.js';

/** Adds a `unet-2d` or `unet-3d` to an ONNX graph: from [batch, 1, z, y, x] to logits of [batch, classes, z, y, x]. */
export function addBaselineUNet(
  graph: OnnxGraph,
  patches: OnnxValue,
  config: BaselineConfig,
  weights: Weights,
): OnnxValue {
  checkBaselineWeights(config, weights);
  return unet({ graph, weights, bySlice: config.kind === 'unet-2d' }, patches, config.levels);
}

function resNetBlock(network: Network, x: OnnxValue, name: string): OnnxValue {
  const { graph, weights } = network;
  const unit = (input: OnnxValue, unit: string) =>
    convolve(graph, graph.op('Relu', [normalise(network, input, unit)]), weights, `${unit}.filter`);
  const shortcut = `${name}.shortcut.weight`;
  const kept = shortcut in weights ? convolve(graph, x, weights, shortcut) : x;
  return graph.op('Add', [kept, unit(unit(x, `${name}.a`), `${name}.b`)]);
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
  checkBaselineWeights(config, weights);
  const network = { graph, weights };
  const at = acrossFaces(graph, patches, queries);

  let features = dense(network, at, 'decoder.position');
  let x = convolve(graph, patches, weights, 'resnet.stem.filter');
  for (let level = 0; level < config.levels; level++) {
    x = maxPool(graph, x);
    for (const block of [0, 1]) x = resNetBlock(network, x, `resnet.stage${level}.block${block}`);
    const output = `resnet.stage${level}.output`;
    const stage = convolve(graph, x, weights, `${output}.weight`, `${output}.bias`);
    features = graph.op('Add', [features, sample(graph, stage, at, 'faces')]);
  }
  return occupancyDecoder(network, features);
}

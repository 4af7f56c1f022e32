import type { Weights } from '@tomokit/model-file';
import { checkWeights } from '@tomokit/model-file/internal';
import { type OnnxGraph, type OnnxValue, convolve, maxPool } from '@tomokit/model-file/onnx';
import { type ImplicitUNetConfig, implicitUNetShapes } from '../implicit-unet.js';
import { acrossFaces, dense, normalise, sample, upsample } from './layers.js';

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
  checkWeights(weights, implicitUNetShapes(config));
  const network = { graph, weights };
  const layer = (x: OnnxValue, name: string) => convolve(graph, x, weights, `${name}.weight`, `${name}.bias`);
  const residual = (x: OnnxValue, name: string) => graph.op('Relu', [graph.op('Add', [layer(x, name), x])]);
  function descend(input: OnnxValue, level: number): OnnxValue {
    let x = residual(graph.op('Relu', [layer(input, `down${level}.a`)]), `down${level}.b`);
    if (level < config.levels - 1) {
      const coarse = descend(normalise(network, maxPool(graph, x), `pool${level}`), level + 1);
      const lift = `lift${level}`;
      x = graph.op('Add', [x, upsample(graph, layer(normalise(network, coarse, lift), lift))]);
    }
    return residual(x, `up${level}`);
  }

  const [image, places] = [[0], [1, 2]].map((channels) =>
    graph.op('Gather', [patches, graph.ints(channels)], { axis: 1 }),
  );
  const block = { kernel_shape: [2, 2, 2], strides: [2, 2, 2] };
  const intensities = graph.op('Conv', [image, graph.weight('cells', blockToChannels)], block);
  const cells = graph.op('Concat', [intensities, graph.op('AveragePool', [places], block)], { axis: 1 });
  const at = acrossFaces(graph, patches, queries);
  const hidden = graph.op('Add', [
    dense(network, sample(graph, image, at, 'faces'), 'decoder.intensity'),
    dense(network, sample(graph, descend(cells, 0), at, 'faces'), 'decoder.features'),
  ]);
  return dense(network, graph.op('Relu', [hidden]), 'decoder.output');
}

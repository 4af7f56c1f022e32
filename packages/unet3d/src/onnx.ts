import type { Weights } from '@tomokit/model-file';
import { checkWeights } from '@tomokit/model-file/internal';
import {
  type OnnxGraph,
  type OnnxValue,
  addFilter,
  convolve,
  maxPool,
  sidesOf,
  spatialAxes,
} from '@tomokit/model-file/onnx';
import type { UNetConfig } from './config.js';
import { normEpsilon, unetWeightShapes } from './weights.js';

/**
 * Adds what `UNet3d.predict` computes to an ONNX graph: from [batch, inputChannels, z, y, x], with any sides,
 * to logits of [batch, classes, z, y, x].
 */
export function addUNet(graph: OnnxGraph, input: OnnxValue, config: UNetConfig, weights: Weights): OnnxValue {
  checkWeights(weights, unetWeightShapes(config));
  const weight = (name: string) => graph.weight(name, weights[name]);

  function unit(name: string, x: OnnxValue): OnnxValue {
    const convolved = convolve(graph, x, weights, `${name}.filter`, `${name}.bias`);
    const norm = ['scale', 'offset', 'mean', 'variance'].map((part) => weight(`${name}.${part}`));
    const epsilon = { float: normEpsilon };
    return graph.op('Relu', [graph.op('BatchNormalization', [convolved, ...norm], { epsilon })]);
  }

  function descend(x: OnnxValue, level: number): OnnxValue {
    const skip = unit(`down${level}.b`, unit(`down${level}.a`, x));
    if (level === config.levels - 1) return skip;
    const coarse = descend(maxPool(graph, skip), level + 1);
    const filter = addFilter(graph, `up${level}.filter`, weights[`up${level}.filter`]);
    const raised = graph.op('ConvTranspose', [coarse, filter, weight(`up${level}.bias`)], {
      strides: [2, 2, 2],
    });
    return unit(`up${level}.b`, unit(`up${level}.a`, graph.op('Concat', [raised, skip], { axis: 1 })));
  }

  const [sides, origin, axes] = [sidesOf(graph, input), graph.ints([0, 0, 0]), graph.ints(spatialAxes)];
  // Mod takes the sign of its divisor, so this is what each side lacks of a multiple.
  const lacking = graph.op('Mod', [graph.op('Neg', [sides]), graph.ints([2 ** (config.levels - 1)])]);
  const padded = graph.op('Pad', [input, graph.op('Concat', [origin, lacking], { axis: 0 }), '', axes]);
  const logits = convolve(graph, descend(padded, 0), weights, 'head.filter', 'head.bias');
  return graph.op('Slice', [logits, origin, sides, axes]);
}

import type { ModelFile, Weights } from '@tomokit/model-file';
import { checkWeights } from '@tomokit/model-file/internal';
import {
  type OnnxExport,
  OnnxGraph,
  type OnnxValue,
  addFilter,
  encodeOnnx,
  meanOverMembers,
} from '@tomokit/model-file/onnx';
import { TomokitError } from '@tomokit/volume';
import { type Description, checkDescription, weightShapes } from './description.js';
import { valueNamed } from './plan.js';
import { type As, type Operands, type Value, channelsOf, inOrder, isVolume, mapOperands } from './value.js';
import { isWeight } from './weights.js';

/**
 * Adds what a network predicts to an ONNX graph, from some of its named values to `output`. Volumes are
 * [batch, channels, z, y, x], and points [batch, points, channels], with any lengths that the network takes.
 */
export function addNetwork(
  graph: OnnxGraph,
  description: Description,
  weights: Weights,
  inputs: Readonly<Record<string, OnnxValue>>,
  output = 'logits',
): OnnxValue {
  checkWeights(weights, weightShapes(description));
  const { values } = description;
  const added = new Map(Object.entries(inputs).map(([name, input]) => [valueNamed(values, name), input]));
  function add(value: Value): OnnxValue {
    if (isWeight(value)) {
      const { name, torchShape } = value.settings;
      return torchShape.length === 5
        ? addFilter(graph, name, weights[name])
        : graph.weight(name, weights[name]);
    }
    const operands = mapOperands(value, (operand) => added.get(operand)!) as As<Operands, OnnxValue>;
    if (value.layer.onnx) return value.layer.onnx(operands, value, graph);
    const input = description.inputs.find((name) => values[name] === value);
    throw input
      ? new TomokitError('bad-argument', `the network needs its ${input} for ${output}`)
      : new TomokitError('unsupported', 'a layer of the network has no ONNX form');
  }
  for (const value of inOrder([valueNamed(values, output)], (value) => added.has(value)))
    if (!added.has(value)) added.set(value, add(value));
  return added.get(values[output])!;
}

/**
 * Exports a model as ONNX, from the network's inputs to its logits (an ensemble's are averaged). `input` is
 * text for the file, which says how a volume must be prepared.
 */
export function networkToOnnx(description: Description, model: ModelFile, { input = '' } = {}): OnnxExport {
  const { inputs, values, multiple, pads } = checkDescription(description);
  const graph = new OnnxGraph();
  function portOf(name: string, text: string) {
    const value = valueNamed(values, name);
    const channels = channelsOf(value);
    const shape = isVolume(value) ? ['batch', channels, 'z', 'y', 'x'] : ['batch', `${name}_count`, channels];
    return { name, shape, description: text };
  }
  const rule = pads
    ? input
    : `${input} Its sides along z, y and x must be multiples of ${multiple.join('×')}.`.trim();
  const ports = Object.fromEntries(
    inputs.map((name) => [name, graph.input(portOf(name, isVolume(values[name]) ? rule : ''))]),
  );
  graph.output(
    portOf('logits', 'In the order of the labels.'),
    meanOverMembers(graph, model, (weights) => addNetwork(graph, description, weights, ports)),
  );
  return encodeOnnx(graph, model.metadata);
}

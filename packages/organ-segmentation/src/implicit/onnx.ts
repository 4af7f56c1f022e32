import type { ModelFile } from '@tomokit/model-file';
import { OnnxGraph, meanOverMembers } from '@tomokit/model-file/onnx';
import type { ImplicitUNetConfig } from '@tomokit/networks';
import { addImplicitUNet } from '@tomokit/sconet/onnx';
import { describeNormalising } from '../normalise.js';
import { logitsPort, voxelQueries } from '../onnx-ports.js';
import { describeInput } from './input.js';
import type { ImplicitPreprocessing } from './settings.js';

export function implicitGraph(
  model: ModelFile,
  config: ImplicitUNetConfig,
  settings: ImplicitPreprocessing,
): OnnxGraph {
  const graph = new OnnxGraph();
  const patches = graph.input({
    name: 'scan',
    shape: ['batch', 3, 'z', 'y', 'x'],
    description:
      `${describeNormalising(settings)}${describeInput(settings)} The sides must be multiples of ${2 ** config.levels}; ` +
      `the network was trained on ${settings.patchVoxels.join('×')}.`,
  });
  const queries = graph.input(voxelQueries);
  graph.output(
    logitsPort('query', ['batch', 'queries', config.classes]),
    meanOverMembers(graph, model, (weights) => addImplicitUNet(graph, { patches, queries }, config, weights)),
  );
  return graph;
}

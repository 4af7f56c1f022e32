import type { ModelFile } from '@tomokit/model-file';
import { OnnxGraph, meanOverMembers } from '@tomokit/model-file/onnx';
import type { BaselineConfig } from '@tomokit/networks';
import { patchMultiple } from '@tomokit/networks/internal';
import { addBaselineUNet, addImpulse } from '@tomokit/sconet/onnx';
import { describeNormalising } from '../normalise.js';
import { logitsPort, voxelQueries } from '../onnx-ports.js';
import type { BaselinePreprocessing } from './settings.js';

export function baselineGraph(
  model: ModelFile,
  config: BaselineConfig,
  settings: BaselinePreprocessing,
): OnnxGraph {
  const { spacingMm, clamp, patchVoxels } = settings;
  const graph = new OnnxGraph();
  const multiple = patchMultiple(config);
  const patches = graph.input({
    name: 'scan',
    shape: ['batch', 1, 'z', 'y', 'x'],
    description:
      `${describeNormalising(settings)}Patches with voxels of about ${spacingMm.join('×')} mm along RAS x, y and z. ` +
      `Intensities from ${clamp[0]} to ${clamp[1]} are rounded to 256 steps and scaled to −1 to 1. ` +
      `${config.kind === 'unet-2d' ? 'The sides along x and y' : 'The sides'} must be multiples of ${multiple}; ` +
      `the network was trained on ${patchVoxels.join('×')}.`,
  });
  if (config.kind !== 'impulse') {
    graph.output(
      logitsPort('voxel', ['batch', config.classes, 'z', 'y', 'x']),
      meanOverMembers(graph, model, (weights) => addBaselineUNet(graph, patches, config, weights)),
    );
    return graph;
  }
  const queries = graph.input(voxelQueries);
  graph.output(
    logitsPort('query', ['batch', 'queries', config.classes]),
    meanOverMembers(graph, model, (weights) => addImpulse(graph, { patches, queries }, config, weights)),
  );
  return graph;
}

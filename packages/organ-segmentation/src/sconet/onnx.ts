import type { ModelFile } from '@tomokit/model-file';
import { OnnxGraph, meanOverMembers } from '@tomokit/model-file/onnx';
import { type SconetConfig, gridSpan } from '@tomokit/sconet';
import { addSconet } from '@tomokit/sconet/onnx';
import { describeNormalising } from '../normalise.js';
import { logitsPort } from '../onnx-ports.js';
import type { OrganPreprocessing } from './settings.js';

export function sconetGraph(model: ModelFile, config: SconetConfig, settings: OrganPreprocessing): OnnxGraph {
  const { unitMm, points, descriptors, window } = settings;
  const graph = new OnnxGraph();
  const length = unitMm === 'fit' ? "the scan's longest side" : `${unitMm} mm`;
  const unit = window?.rescaled ? `${window.side} × ${length}` : length;
  const inputs = {
    positions: graph.input({
      name: 'positions',
      shape: ['batch', 'points', 3],
      description:
        `${describeNormalising(settings)}Contour points as RAS x, y, z from the middle of the scan, in units of ${unit}. ` +
        `The grid reaches to ±${gridSpan / 2}. tomokit draws ${points} points.`,
    }),
    descriptors: graph.input({
      name: 'descriptors',
      shape: ['batch', 'points', config.descriptorSize],
      description: `Each point's 3D SURF descriptor, after the ${descriptors.kind} coding.`,
    }),
    queries: graph.input({
      name: 'queries',
      shape: ['batch', 'queries', 3],
      description: 'The places to label, in the coordinates of the positions.',
    }),
  };
  graph.output(
    logitsPort('query', ['batch', 'queries', config.classes]),
    meanOverMembers(graph, model, (weights) => addSconet(graph, inputs, config, weights)),
  );
  return graph;
}

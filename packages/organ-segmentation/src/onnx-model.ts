import type { ModelFile } from '@tomokit/model-file';
import { type OnnxExport, OnnxGraph, encodeOnnx, meanOverMembers } from '@tomokit/model-file/onnx';
import { type BaselineConfig, type ImplicitUNetConfig, type SconetConfig, gridSpan } from '@tomokit/sconet';
import { addBaselineUNet, addImplicitUNet, addImpulse, addSconet } from '@tomokit/sconet/onnx';
import type { BaselinePreprocessing } from './baselines/settings.js';
import { describeInput } from './implicit/input.js';
import type { ImplicitPreprocessing } from './implicit/settings.js';
import { readModelSettings } from './model.js';
import { describeNormalising } from './normalise.js';
import type { OrganPreprocessing } from './sconet/settings.js';

const logitsOf = (each: string, shape: (string | number)[]) => ({
  name: 'logits',
  shape,
  description: `Each ${each}'s logits, in the order of the labels. The greatest is its label.`,
});

const voxelQueries = {
  name: 'queries',
  shape: ['batch', 'queries', 3],
  description: "The places to label, as continuous x, y, z indices of the patch's voxels.",
};

function sconetGraph(model: ModelFile, config: SconetConfig, settings: OrganPreprocessing): OnnxGraph {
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
    logitsOf('query', ['batch', 'queries', config.classes]),
    meanOverMembers(graph, model, (weights) => addSconet(graph, inputs, config, weights)),
  );
  return graph;
}

function baselineGraph(model: ModelFile, config: BaselineConfig, settings: BaselinePreprocessing): OnnxGraph {
  const { spacingMm, clamp, patchVoxels } = settings;
  const graph = new OnnxGraph();
  const multiple = 2 ** (config.kind === 'impulse' ? config.levels : config.levels - 1);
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
      logitsOf('voxel', ['batch', config.classes, 'z', 'y', 'x']),
      meanOverMembers(graph, model, (weights) => addBaselineUNet(graph, patches, config, weights)),
    );
    return graph;
  }
  const queries = graph.input(voxelQueries);
  graph.output(
    logitsOf('query', ['batch', 'queries', config.classes]),
    meanOverMembers(graph, model, (weights) => addImpulse(graph, { patches, queries }, config, weights)),
  );
  return graph;
}

function implicitGraph(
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
    logitsOf('query', ['batch', 'queries', config.classes]),
    meanOverMembers(graph, model, (weights) => addImplicitUNet(graph, { patches, queries }, config, weights)),
  );
  return graph;
}

/** A model as ONNX: from its network's input to logits, which are an ensemble's mean. */
export function organModelToOnnx(model: ModelFile): OnnxExport {
  const { family, config, preprocessing } = readModelSettings(model);
  if (family === 'implicit') return encodeOnnx(implicitGraph(model, config, preprocessing), model.metadata);
  const graph =
    family === 'sconet'
      ? sconetGraph(model, config, preprocessing)
      : baselineGraph(model, config, preprocessing);
  return encodeOnnx(graph, model.metadata);
}

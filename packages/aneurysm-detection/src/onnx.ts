import type { ModelFile, Weights } from '@tomokit/model-file';
import {
  type OnnxExport,
  OnnxGraph,
  type OnnxValue,
  encodeOnnx,
  maxPool,
  meanOverMembers,
  sidesOf,
  spatialAxes,
} from '@tomokit/model-file/onnx';
import { parseUNetConfig } from '@tomokit/unet3d';
import { addUNet } from '@tomokit/unet3d/onnx';
import { readSettings } from './model.js';
import { addShapeChannels } from './onnx-shape-channels.js';

/** Pools the channels as `networkInput` does, runs `network`, and upsamples as `voxelLogits` does. */
function onPooled(
  graph: OnnxGraph,
  channels: OnnxValue,
  network: (input: OnnxValue) => OnnxValue,
): OnnxValue {
  const extremes = [channels, graph.op('Neg', [channels])].map((x) => maxPool(graph, x));
  const output = network(graph.op('Concat', extremes, { axis: 1 }));
  const enlarged = graph.op('Resize', [output, '', graph.floats([1, 1, 2, 2, 2])], { mode: 'linear' });
  // Pooling drops the last plane of an odd side.
  const axes = graph.ints(spatialAxes);
  const padded = graph.op('Pad', [enlarged, graph.ints([0, 0, 0, 1, 1, 1]), '', axes], { mode: 'edge' });
  return graph.op('Slice', [padded, graph.ints([0, 0, 0]), sidesOf(graph, channels), axes]);
}

/** A model as ONNX: from tiles of the scaled scan to each voxel's probability, which is an ensemble's mean. */
export function aneurysmModelToOnnx(model: ModelFile): OnnxExport {
  const { processing } = readSettings(model);
  const { voxelMm, scaling, tileVoxels, marginVoxels, contextVoxels } = processing;
  const config = parseUNetConfig(model.metadata.architecture);
  const graph = new OnnxGraph();
  const scan = graph.input({
    name: 'scan',
    shape: ['batch', 1, 'z', 'y', 'x'],
    description:
      `The skull-stripped scan in voxels of ${voxelMm} mm, scaled to 0 to 1 (${scaling}). ` +
      'x runs to the right, y forwards and z upwards. ' +
      `tomokit gives it tiles of ${tileVoxels} voxels a side, and keeps all but ${marginVoxels} at each face.`,
  });
  const channels = addShapeChannels(graph, scan, processing);
  const logitsOf = (weights: Weights) =>
    processing.pooled
      ? onPooled(graph, channels, (pooled) => addUNet(graph, pooled, config, weights))
      : addUNet(graph, channels, config, weights);
  const sides = ['z', 'y', 'x'].map((axis) => (contextVoxels > 0 ? `inner_${axis}` : axis));
  const rim = contextVoxels > 0 ? `, without the input's outer ${contextVoxels} voxels at each face` : '';
  graph.output(
    {
      name: 'probability',
      shape: ['batch', 1, ...sides],
      description: `The probability that each voxel is part of an aneurysm${rim}.`,
    },
    meanOverMembers(graph, model, (weights) => graph.op('Sigmoid', [logitsOf(weights)])),
  );
  return encodeOnnx(graph, model.metadata);
}

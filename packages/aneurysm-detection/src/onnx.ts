import type { ModelFile } from '@tomokit/model-file';
import { type OnnxExport, OnnxGraph, encodeOnnx, meanOverMembers } from '@tomokit/model-file/onnx';
import { parseUNetConfig } from '@tomokit/unet3d';
import { addUNet } from '@tomokit/unet3d/onnx';
import { readSettings } from './model.js';
import { addShapeChannels } from './onnx-shape-channels.js';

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
  const sides = ['z', 'y', 'x'].map((axis) => (contextVoxels > 0 ? `inner_${axis}` : axis));
  const rim = contextVoxels > 0 ? `, without the input's outer ${contextVoxels} voxels at each face` : '';
  graph.output(
    {
      name: 'probability',
      shape: ['batch', 1, ...sides],
      description: `The probability that each voxel is part of an aneurysm${rim}.`,
    },
    meanOverMembers(graph, model, (weights) =>
      graph.op('Sigmoid', [addUNet(graph, channels, config, weights)]),
    ),
  );
  return encodeOnnx(graph, model.metadata);
}

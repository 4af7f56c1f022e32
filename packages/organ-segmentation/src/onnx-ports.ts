import type { OnnxPort } from '@tomokit/model-file/onnx';

export const logitsPort = (each: string, shape: (string | number)[]): OnnxPort => ({
  name: 'logits',
  shape,
  description: `Each ${each}'s logits, in the order of the labels. The greatest is its label.`,
});

export const voxelQueries = {
  name: 'queries',
  shape: ['batch', 'queries', 3],
  description: "The places to label, as continuous x, y, z indices of the patch's voxels.",
};

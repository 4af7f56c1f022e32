// After ImPulSe (Kuang et al., MICCAI 2022): a 3D ResNet-18, whose every stage is read at each query.
import * as tf from '@tensorflow/tfjs-core';
import { conv3d, linear, maxPool3d, sampleTrilinear } from '@tomokit/ops3d';
import { type Variables, dense, occupancyDecoder, replace } from './layers.js';
import { type Parameter, decoderParameters, dense as denseParameters, unit } from './parameters.js';
import { normalise } from './unet.js';

const blocksOf = (level: number): string[] => [0, 1].map((i) => `resnet.stage${level}.block${i}`);

export function impulseParameters(width: number, levels: number, classes: number): Parameter[] {
  // No checkpoint is imported, so each is its own name in PyTorch.
  const layer = (name: string, inputs: number, outputs: number) =>
    denseParameters(name, name, inputs, outputs);
  const convolution = (name: string, inputs: number, outputs: number) => unit(name, name, inputs, outputs);
  const [, , stem] = convolution('resnet.stem', 1, width);
  const list = [stem];
  let inputs = width;
  for (let level = 0; level < levels; level++) {
    const outputs = width * 2 ** level;
    for (const block of blocksOf(level)) {
      list.push(
        ...convolution(`${block}.a`, inputs, outputs),
        ...convolution(`${block}.b`, outputs, outputs),
      );
      if (inputs !== outputs) list.push(layer(`${block}.shortcut`, inputs, outputs)[0]);
      inputs = outputs;
    }
    list.push(...layer(`resnet.stage${level}.output`, outputs, width));
  }
  return [...list, ...layer('decoder.position', 3, width), ...decoderParameters(width, classes)];
}

function residualBlock(x: tf.Tensor5D, variables: Variables, name: string): tf.Tensor5D {
  const convolve = (input: tf.Tensor5D, unit: string, residual?: tf.Tensor) =>
    conv3d(normalise(input, variables, unit, true), variables[`${unit}.filter`], { residual });
  const shortcut = variables[`${name}.shortcut.weight`];
  return convolve(convolve(x, `${name}.a`), `${name}.b`, shortcut ? linear(x, shortcut) : x);
}

/** The features of each stage, at a half, a quarter and so on of the patch's sides. */
export function featurePyramid(patch: tf.Tensor5D, variables: Variables, levels: number): tf.Tensor5D[] {
  let x = conv3d(patch, variables['resnet.stem.filter']);
  return Array.from({ length: levels }, (_, level) => {
    x = replace(x, () => maxPool3d(x));
    for (const block of blocksOf(level)) x = replace(x, () => residualBlock(x, variables, block));
    return dense(x, variables, `resnet.stage${level}.output`);
  });
}

/** `indices` are in the patch's voxels. */
export function decodePyramid(
  pyramid: readonly tf.Tensor5D[],
  indices: Float32Array,
  variables: Variables,
): tf.Tensor2D {
  const mapped = (map: (index: number, i: number) => number) =>
    tf.tensor2d(indices.map(map), [indices.length / 3, 3]);
  const halfSides = pyramid[0].shape.slice(1, 4).reverse();
  const positions = mapped((index, i) => (index + 0.5) / halfSides[i % 3] - 1);
  const features = pyramid.reduce(
    (residual, stage, level) =>
      sampleTrilinear(
        tf.squeeze(stage, [0]),
        mapped((index) => (index + 0.5) / 2 ** (level + 1) - 0.5),
        { outside: 'clamp', residual },
      ),
    dense(positions, variables, 'decoder.position'),
  );
  return occupancyDecoder(features, variables);
}

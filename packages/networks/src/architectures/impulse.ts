// After ImPulSe (Kuang et al., MICCAI 2022): a 3D ResNet-18, whose every stage is read at each query.
import * as tf from '@tensorflow/tfjs-core';
import { add, relu } from '../layers/activation.js';
import { conv, dense } from '../layers/convolution.js';
import { groupNorm } from '../layers/norms.js';
import { acrossFaces, rowsOf, sample } from '../layers/points.js';
import { maxPool } from '../layers/resizing.js';
import { type Holding, type Layer, type Value, apply, channelsOf, sidesOf } from '../value.js';
import { occupancyDecoder } from './blocks.js';

/** Scales each query to −1…1 across the patch, whose sides are twice those of the first stage. */
const placeLayer: Layer<{ queries: Holding<Float32Array>; stage: Value }, undefined> = {
  shape: ({ queries }) => queries.shape,
  run({ queries, stage }, { shape }) {
    const halfSides = sidesOf(stage).reverse();
    return tf.tensor(
      queries.map((index, i) => (index + 0.5) / halfSides[i % 3] - 1),
      [...shape],
    );
  },
  onnx: ({ queries, stage }, _, graph) =>
    acrossFaces(
      graph,
      stage,
      graph.op('Sub', [graph.op('Mul', [queries, graph.floats(0.5)]), graph.floats(0.25)]),
    ),
  saves: () => [],
};

function residualBlock(x: Value, name: string, channels: number): Value {
  const unit = (input: Value, unit: string) =>
    conv(relu(groupNorm(input, unit)), unit, channels, { bias: false });
  const branch = unit(unit(x, `${name}.a`), `${name}.b`);
  return add(
    branch,
    channelsOf(x) === channels ? x : dense(x, `${name}.shortcut`, channels, { bias: false }),
  );
}

/** `stage0`, `stage1` and so on are features at a half, a quarter and so on of the patch's sides. */
export function impulse(
  { image, queries }: { image: Value; queries: Holding<Float32Array> },
  { width, levels, classes }: Record<'width' | 'levels' | 'classes', number>,
): Record<string, Value> {
  let x = conv(image, 'resnet.stem', width, { bias: false });
  const stages = Array.from({ length: levels }, (_, level) => {
    x = maxPool(x);
    for (const block of [0, 1])
      x = residualBlock(x, `resnet.stage${level}.block${block}`, width * 2 ** level);
    return dense(x, `resnet.stage${level}.output`, width);
  });
  const features = stages.reduce(
    (sum, stage, level) => add(sample(stage, rowsOf(queries, 2 ** (level + 1))), sum),
    dense(apply(placeLayer, { queries, stage: stages[0] }, undefined), 'decoder.position', width),
  );
  return {
    ...Object.fromEntries(stages.map((stage, level) => [`stage${level}`, stage])),
    logits: occupancyDecoder((name) => dense(features, name, width), classes),
  };
}

import * as tf from '@tensorflow/tfjs-core';
import { OnnxGraph, encodeOnnx } from '@tomokit/model-file/onnx';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { channelsFirst, likeTrained, loadOnnx, uniformValues } from '@tomokit/testing/onnx';
import { createRandom } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { UNet3d, initUNetWeights } from '../src/index.js';
import { addUNet } from '../src/onnx.js';

beforeAll(() => useTestBackend());

it.each([1, 3])(
  'with %i levels gives the same logits in onnxruntime, for any batch and sides',
  async (levels) => {
    const config = { inputChannels: 2, classes: 3, baseWidth: 3, levels };
    const weights = likeTrained(initUNetWeights(config, createRandom(0)));
    const graph = new OnnxGraph();
    const x = graph.input({ name: 'x', shape: ['batch', 2, 'z', 'y', 'x'], description: '' });
    const output = { name: 'logits', shape: ['batch', 3, 'z', 'y', 'x'], description: '' };
    graph.output(output, addUNet(graph, x, config, weights));
    const metadata = { task: 'lesions', architecture: config, preprocessing: {}, labels: [], card: {} };
    const run = await loadOnnx(encodeOnnx(graph, metadata).bytes);
    const network = new UNet3d(config, weights);
    for (const [batch, ...sides] of [
      [1, 4, 8, 12],
      [2, 7, 5, 10],
      [1, 1, 2, 3],
    ]) {
      const input = tf.tensor(uniformValues([batch, ...sides, 2], -1, 1).data, [batch, ...sides, 2]);
      const logits = await run({ x: { shape: [batch, 2, ...sides], data: await channelsFirst(input) } });
      expect(logits.shape).toEqual([batch, 3, ...sides]);
      expect(largestDifference(logits.data, await channelsFirst(network.predict(input)))).toBeLessThan(1e-4);
    }
  },
);

import type { Weights } from '@tomokit/model-file';
import type { OnnxGraph, OnnxValue } from '@tomokit/model-file/onnx';
import { addNetwork } from '@tomokit/networks/onnx';
import type { UNetConfig } from './config.js';
import { describeUNet } from './unet3d.js';

/**
 * Adds what `UNet3d.predict` computes to an ONNX graph: from [batch, inputChannels, z, y, x], with any sides,
 * to logits of [batch, classes, z, y, x].
 */
export function addUNet(graph: OnnxGraph, input: OnnxValue, config: UNetConfig, weights: Weights): OnnxValue {
  return addNetwork(graph, describeUNet(config), weights, { image: input });
}

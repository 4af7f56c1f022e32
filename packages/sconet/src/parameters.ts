import type { Weights } from '@tomokit/model-file';
import { type Random, drawUniform } from '@tomokit/volume';
import { checkRandom } from '@tomokit/volume/internal';
import { type SconetConfig, parseSconetConfig } from './config.js';

/** Residual blocks in the point encoder, and again in the decoder. */
export const blockCount = 5;
export const levelCount = 3;

export interface Parameter {
  readonly name: string;
  readonly shape: number[];
  /** In the authors' checkpoints, where outputs and inputs are the first two axes instead of the last. */
  readonly torchName: string;
  readonly torchShape: number[];
  /** A constant, or uniform within ±1/√`fanIn`. */
  readonly start: number | { readonly fanIn: number };
}

function perChannel(name: string, torchName: string, size: number, start: Parameter['start']): Parameter {
  return { name, torchName, shape: [size], torchShape: [size], start };
}

export function dense(name: string, torchName: string, inputs: number, outputs: number): Parameter[] {
  const start = { fanIn: inputs };
  return [
    {
      name: `${name}.weight`,
      torchName: `${torchName}.weight`,
      shape: [inputs, outputs],
      torchShape: [outputs, inputs],
      start,
    },
    perChannel(`${name}.bias`, `${torchName}.bias`, outputs, start),
  ];
}

function block(name: string, torchName: string, inputs: number, width: number): Parameter[] {
  const [weight, bias] = dense(`${name}.b`, `${torchName}.fc_1`, width, width);
  const [shortcut] = dense(`${name}.shortcut`, `${torchName}.shortcut`, inputs, width);
  return [
    ...dense(`${name}.a`, `${torchName}.fc_0`, inputs, width),
    { ...weight, start: 0 },
    bias,
    ...(inputs === width ? [] : [shortcut]),
  ];
}

/** A norm and a convolution of `depth`×3×3. */
export function unit(
  name: string,
  torchName: string,
  inputs: number,
  outputs: number,
  depth = 3,
): Parameter[] {
  return [
    perChannel(`${name}.scale`, `${torchName}.groupnorm.weight`, inputs, 1),
    perChannel(`${name}.offset`, `${torchName}.groupnorm.bias`, inputs, 0),
    {
      name: `${name}.filter`,
      torchName: `${torchName}.conv.weight`,
      shape: [depth, 3, 3, inputs, outputs],
      torchShape: [outputs, inputs, depth, 3, 3],
      start: { fanIn: 9 * depth * inputs },
    },
  ];
}

interface UNetSizes {
  readonly inputChannels: number;
  readonly outputChannels: number;
  readonly width: number;
  readonly levels: number;
  /** Of the filters: 1 for a 2D network. */
  readonly depth?: number;
}

export function unetParameters({
  inputChannels,
  outputChannels,
  width,
  levels,
  depth,
}: UNetSizes): Parameter[] {
  const pair = (name: string, torchName: string, inputs: number, middle: number, outputs: number) => [
    ...unit(`unet.${name}.a`, `encoder.unet3d.${torchName}.basic_module.SingleConv1`, inputs, middle, depth),
    ...unit(`unet.${name}.b`, `encoder.unet3d.${torchName}.basic_module.SingleConv2`, middle, outputs, depth),
  ];
  const list: Parameter[] = [];
  for (let level = 0; level < levels; level++) {
    const outputs = width * 2 ** level;
    const inputs = level === 0 ? inputChannels : outputs / 2;
    list.push(...pair(`down${level}`, `encoders.${level}`, inputs, Math.max(inputs, outputs >> 1), outputs));
  }
  for (let level = levels - 2; level >= 0; level--) {
    const outputs = width * 2 ** level;
    list.push(...pair(`up${level}`, `decoders.${levels - 2 - level}`, 3 * outputs, outputs, outputs));
  }
  const [weight, bias] = dense('unet.output', 'encoder.unet3d.final_conv', width, outputChannels);
  return [...list, { ...weight, torchShape: [outputChannels, width, 1, 1, 1] }, bias];
}

const blocks = Array.from({ length: blockCount }, (_, i) => i);

export function decoderParameters(width: number, classes: number): Parameter[] {
  return [
    ...blocks.flatMap((i) => [
      ...dense(`decoder.latent${i}`, `decoder.fc_c.${i}`, width, width),
      ...block(`decoder.block${i}`, `decoder.blocks.${i}`, width, width),
    ]),
    ...dense('decoder.output', 'decoder.fc_out', width, classes),
  ];
}

export function listParameters(config: SconetConfig): Parameter[] {
  const { width, descriptorSize, classes } = parseSconetConfig(config);
  return [
    ...dense('points.input', 'encoder.fc_pos', 3, 2 * width),
    ...blocks.flatMap((i) => block(`points.block${i}`, `encoder.blocks.${i}`, 2 * width, width)),
    ...dense('points.output', 'encoder.fc_c', width, width),
    ...unetParameters({
      inputChannels: width + descriptorSize,
      outputChannels: width,
      width,
      levels: levelCount,
    }),
    ...decoderParameters(width, classes),
  ];
}

export function shapesOf(parameters: readonly Parameter[]): Record<string, number[]> {
  return Object.fromEntries(parameters.map(({ name, shape }) => [name, shape]));
}

export function drawWeights(parameters: readonly Parameter[], random: Random): Weights {
  checkRandom(random);
  const weights: Weights = {};
  for (const { name, shape, start } of parameters) {
    const data = new Float32Array(shape.reduce((size, side) => size * side));
    if (typeof start === 'number') data.fill(start);
    else for (let i = 0; i < data.length; i++) data[i] = drawUniform(random, -1, 1) / Math.sqrt(start.fanIn);
    weights[name] = { shape, data };
  }
  return weights;
}

/** The shape of each weight by name. Matrices are [in, out] and filters [z, y, x, in, out]. */
export function sconetWeightShapes(config: SconetConfig): Record<string, number[]> {
  return shapesOf(listParameters(config));
}

/** Fresh weights with PyTorch's default ranges. Each residual block's second matrix starts at zero. */
export function initSconetWeights(config: SconetConfig, random: Random): Weights {
  return drawWeights(listParameters(config), random);
}

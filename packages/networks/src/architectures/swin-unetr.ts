// SwinUNETR-V2 (He et al., MICCAI 2023), with the weights' names and the defaults of MONAI's.
import { parseSettings } from '@tomokit/model-file/internal';
import { drawNormal } from '@tomokit/volume';
import { z } from 'zod';
import { type Description, describeNetwork } from '../description.js';
import { add, gelu, leakyRelu } from '../layers/activation.js';
import { conv, dense, upConv } from '../layers/convolution.js';
import { instanceNorm, layerNorm } from '../layers/norms.js';
import { concat } from '../layers/resizing.js';
import { blocksToChannels, windowAttention } from '../layers/windows.js';
import { type Value, channelsOf } from '../value.js';
import { pytorchUniform } from '../weights.js';

/** SwinUNETR-V2's size. */
export interface SwinUNetrConfig {
  readonly kind: 'swin-unetr-v2';
  /** Default 1. */
  readonly inputChannels?: number;
  readonly classes: number;
  /** Channels at the finest level: a multiple of 12. At 24 it has 18.35 million parameters. */
  readonly width: number;
  /** The number of transformer stages. Only 4 is supported. */
  readonly levels?: number;
}

const channels = z.int().min(1).max(4096);
const schema = z.strictObject({
  kind: z.literal('swin-unetr-v2'),
  inputChannels: channels.default(1),
  classes: channels,
  width: z.int().min(12).max(192).multipleOf(12),
  levels: z.literal(4).optional(),
});

function residualBlock(x: Value, name: string, channels: number): Value {
  const unit = (input: Value, n: number, kernel = 3) =>
    instanceNorm(conv(input, `${name}.conv${n}.conv`, channels, { kernel, bias: false }), '', {
      affine: false,
    });
  const branch = unit(leakyRelu(unit(x, 1)), 2);
  return leakyRelu(add(branch, channelsOf(x) === channels ? x : unit(x, 3, 1)));
}

function transformerBlock(x: Value, name: string, heads: number, shifted: boolean): Value {
  const attended = add(windowAttention(layerNorm(x, `${name}.norm1`), `${name}.attn`, { heads, shifted }), x);
  const hidden = gelu(dense(layerNorm(attended, `${name}.norm2`), `${name}.mlp.linear1`, 4 * channelsOf(x)));
  return add(dense(hidden, `${name}.mlp.linear2`, channelsOf(x)), attended);
}

/** Halves the sides and doubles the channels. */
function stage(input: Value, level: number): Value {
  const [name, channels] = [`swinViT.layers${level + 1}`, channelsOf(input)];
  let x = residualBlock(input, `${name}c.0.layer`, channels);
  for (const block of [0, 1])
    x = transformerBlock(x, `${name}.0.blocks.${block}`, 3 * 2 ** level, block === 1);
  const merged = layerNorm(blocksToChannels(x), `${name}.0.downsample.norm`);
  return dense(merged, `${name}.0.downsample.reduction`, 2 * channels, { bias: false });
}

/** Describes SwinUNETR-V2, from `image`, whose sides are multiples of 32, to `features` and `logits`. */
export function describeSwinUNetr(config: SwinUNetrConfig): Description {
  const architecture = parseSettings(schema, config, "the network's architecture");
  const { inputChannels, classes, width } = architecture;
  function join(coarse: Value, skip: Value, name: string): Value {
    const raised = upConv(coarse, `${name}.transp_conv.conv`, channelsOf(skip), { bias: false });
    return residualBlock(concat(raised, skip), `${name}.conv_block`, channelsOf(skip));
  }
  function descend(x: Value, level: number): Value {
    const normalised = layerNorm(x, '', { affine: false });
    if (level === 4) return residualBlock(normalised, 'encoder10.layer', channelsOf(x));
    const skip =
      level === 3 ? normalised : residualBlock(normalised, `encoder${level + 2}.layer`, channelsOf(x));
    return join(descend(stage(x, level), level + 1), skip, `decoder${level + 2}`);
  }
  function forward({ image }: { image: Value }): Record<string, Value> {
    const embedded = conv(image, 'swinViT.patch_embed.proj', width, { kernel: 2, stride: 2 });
    const features = join(descend(embedded, 0), residualBlock(image, 'encoder1.layer', width), 'decoder1');
    return { features, logits: dense(features, 'out.conv.conv', classes) };
  }
  return describeNetwork({ image: inputChannels }, forward, {
    architecture,
    init: (weight) =>
      weight.role === 'table' ? (random) => 0.02 * drawNormal(random) : pytorchUniform(weight),
    suffixes: { filter: 'weight', scale: 'weight', offset: 'bias', table: 'relative_position_bias_table' },
    unusedKeys: /relative_position_index$/,
  });
}

// nnU-Net's two networks (Isensee et al., Nature Methods 18, 2021), with the weights' names of its checkpoints.
import { parseSettings } from '@tomokit/model-file/internal';
import { z } from 'zod';
import { type Description, describeNetwork } from '../description.js';
import { add, leakyRelu, relu } from '../layers/activation.js';
import { type ConvOptions, conv, dense, upConv } from '../layers/convolution.js';
import { batchNorm, instanceNorm } from '../layers/norms.js';
import { avgPool, concat } from '../layers/resizing.js';
import { type Value, type Zyx, channelsOf } from '../value.js';
import { heNormal } from '../weights.js';

/** The size of a PlainConvUNet or a ResidualEncoderUNet. Lists have an entry for each stage, finest first. */
export interface NnUNetConfig {
  readonly kind: 'plain-conv-unet' | 'residual-encoder-unet';
  readonly inputChannels: number;
  readonly classes: number;
  readonly features: readonly number[];
  /** A 2D network has 1 along z, here and in `strides`, and takes slices as a batch. */
  readonly kernels: readonly Zyx[];
  readonly strides: readonly Zyx[];
  /** The number of convolutions, or of residual blocks, in each encoder stage. */
  readonly encoderDepths: readonly number[];
  /** The number of convolutions in each decoder stage, deepest first: one entry fewer than `features`. */
  readonly decoderDepths: readonly number[];
  /** Whether convolutions have a bias. Default true. */
  readonly bias?: boolean;
  /** Default `instance`. */
  readonly norm?: 'instance' | 'batch';
  /** Added to the variance in each norm. Default 10⁻⁵. */
  readonly epsilon?: number;
  /** The negative slope of the leaky ReLU. Default 0.01. */
  readonly slope?: number;
  /** Adds `logits1`, `logits2` and so on, from ever coarser stages. */
  readonly deepSupervision?: boolean;
}

const channels = z.int().min(1).max(4096);
const depths = z.array(z.int().min(1).max(32));
const perStage = (side: z.ZodNumber) => z.array(z.tuple([side, side, side]));
const schema = z
  .strictObject({
    kind: z.enum(['plain-conv-unet', 'residual-encoder-unet']),
    inputChannels: channels,
    classes: channels,
    features: z.array(channels).min(2).max(12),
    kernels: perStage(
      z
        .int()
        .min(1)
        .max(7)
        .refine((side) => side % 2 === 1, 'a kernel must be odd'),
    ),
    strides: perStage(z.int().min(1).max(4)),
    encoderDepths: depths,
    decoderDepths: depths,
    bias: z.boolean().optional(),
    norm: z.enum(['instance', 'batch']).optional(),
    epsilon: z.number().positive().optional(),
    slope: z.number().min(0).max(1).optional(),
    deepSupervision: z.boolean().optional(),
  })
  .refine(
    ({ features, kernels, strides, encoderDepths, decoderDepths }) =>
      [kernels, strides, encoderDepths, [0, ...decoderDepths]].every(
        ({ length }) => length === features.length,
      ),
    'kernels, strides and encoderDepths need an entry for each stage, and decoderDepths one fewer',
  )
  .refine(({ strides }) => strides[0]?.every((step) => step === 1), 'the first stage cannot have a stride');

/** Describes an nnU-Net network, from `image` to `features`, and by one 1×1×1 layer to `logits`. */
export function describeNnUNet(config: NnUNetConfig): Description {
  const architecture = parseSettings(schema, config, "the network's architecture");
  const { kind, features, kernels, strides, encoderDepths, decoderDepths, deepSupervision } = architecture;
  const { inputChannels, classes, bias = true, epsilon, slope = 0.01 } = architecture;
  const norm = architecture.norm === 'batch' ? batchNorm : instanceNorm;
  const activate = (x: Value) => (slope === 0 ? relu(x) : leakyRelu(x, slope));
  const unit = (x: Value, name: string, stage: number, options: ConvOptions) =>
    norm(
      conv(x, `${name}.conv`, features[stage], { kernel: kernels[stage], bias, ...options }),
      `${name}.norm`,
      { epsilon },
    );

  function stack(x: Value, name: string, stage: number, depth: number, stride?: Zyx): Value {
    for (let i = 0; i < depth; i++) x = activate(unit(x, `${name}.convs.${i}`, stage, i ? {} : { stride }));
    return x;
  }

  function residualBlock(x: Value, name: string, stage: number, stride?: Zyx): Value {
    const branch = unit(activate(unit(x, `${name}.conv1`, stage, { stride })), `${name}.conv2`, stage, {});
    const isStrided = !!stride?.some((step) => step > 1);
    let shortcut = isStrided ? avgPool(x, stride) : x;
    if (channelsOf(x) !== features[stage])
      shortcut = unit(shortcut, `${name}.skip.${+isStrided}`, stage, { kernel: 1, bias: false });
    return activate(add(branch, shortcut));
  }

  function forward({ image }: { image: Value }): Record<string, Value> {
    const isPlain = kind === 'plain-conv-unet';
    let x = isPlain ? image : stack(image, 'encoder.stem', 0, 1);
    const skips = encoderDepths.map((depth, stage) => {
      const name = `encoder.stages.${stage}`;
      if (isPlain) return (x = stack(x, `${name}.0`, stage, depth, strides[stage]));
      for (let i = 0; i < depth; i++)
        x = residualBlock(x, `${name}.blocks.${i}`, stage, i ? undefined : strides[stage]);
      return x;
    });
    const heads: Record<string, Value> = {};
    for (const [i, depth] of decoderDepths.entries()) {
      const stage = decoderDepths.length - 1 - i;
      const raised = upConv(x, `decoder.transpconvs.${i}`, features[stage], {
        kernel: strides[stage + 1],
        bias,
      });
      x = stack(concat(raised, skips[stage]), `decoder.stages.${i}`, stage, depth);
      if (stage === 0 || deepSupervision)
        heads[`logits${stage || ''}`] = dense(x, `decoder.seg_layers.${i}`, classes);
    }
    return { ...heads, features: x };
  }

  const otherHeads = deepSupervision ? '' : `|^decoder\\.seg_layers\\.(?!${decoderDepths.length - 1}\\.)`;
  return describeNetwork({ image: inputChannels }, forward, {
    architecture,
    // A residual block starts as its shortcut.
    init: (weight) => (weight.name.endsWith('.conv2.norm.weight') ? 0 : heNormal(weight)),
    suffixes: {
      filter: 'weight',
      scale: 'weight',
      offset: 'bias',
      mean: 'running_mean',
      variance: 'running_var',
    },
    // A checkpoint lists most weights several times.
    unusedKeys: new RegExp(`all_modules\\.|^decoder\\.encoder\\.|num_batches_tracked$${otherHeads}`),
  });
}

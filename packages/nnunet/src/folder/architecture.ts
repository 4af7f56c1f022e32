// Reads a configuration's network from plans.json, in the old format (`UNet_class_name`) or the new one.
import { parseSettings } from '@tomokit/model-file/internal';
import type { NnUNetConfig } from '@tomokit/networks';
import { TomokitError } from '@tomokit/volume';
import { z } from 'zod';

export const unknown = (what: string, name: unknown, known: readonly string[]): TomokitError =>
  new TomokitError(
    'unsupported',
    `the ${what} ${JSON.stringify(name)?.slice(0, 200)} is not supported; tomokit runs ${known.join(', ')}`,
  );

const count = z.int().min(1).max(4096);
/** One number stands for every stage or axis. */
const each = <T>(one: z.ZodType<T>) => z.union([count, z.array(one).max(16)]);
const options = z.record(z.string(), z.unknown()).nullish();

const oldSchema = z.object({
  UNet_class_name: z.string(),
  UNet_base_num_features: count,
  unet_max_num_features: count,
  conv_kernel_sizes: z.array(z.array(count)),
  pool_op_kernel_sizes: z.array(z.array(count)),
  n_conv_per_stage_encoder: z.array(count),
  n_conv_per_stage_decoder: z.array(count),
});
const newSchema = z.object({
  network_class_name: z.string(),
  arch_kwargs: z.record(z.string(), z.unknown()),
});
const shapeSchema = z.object({
  n_stages: count.max(16),
  features_per_stage: each(count),
  kernel_sizes: each(each(count)),
  strides: each(each(count)),
  n_conv_per_stage: each(count).optional(),
  n_blocks_per_stage: each(count).optional(),
  n_conv_per_stage_decoder: each(count),
  conv_bias: z.boolean().default(false),
  norm_op: z.string().nullish(),
  norm_op_kwargs: options,
  nonlin: z.string().nullish(),
  nonlin_kwargs: options,
});
/** Settings to ignore: the patch size already implies `conv_op`, and the others act only in training. */
const harmless = /^(conv_op|dropout_op|dropout_op_kwargs|deep_supervision|stochastic_depth_p)$/;
const defaults: Record<string, unknown> = { nonlin_first: false, squeeze_excitation: false };

function modernise(configuration: object): z.infer<typeof newSchema> {
  if ('architecture' in configuration)
    return parseSettings(newSchema, configuration.architecture, "plans.json's architecture");
  const old = parseSettings(oldSchema, configuration, "plans.json's configuration");
  const depths = old.n_conv_per_stage_encoder;
  return {
    network_class_name: old.UNet_class_name,
    arch_kwargs: {
      n_stages: depths.length,
      features_per_stage: depths.map((_, stage) =>
        Math.min(old.UNet_base_num_features * 2 ** stage, old.unet_max_num_features),
      ),
      kernel_sizes: old.conv_kernel_sizes,
      strides: old.pool_op_kernel_sizes,
      n_conv_per_stage: depths,
      n_conv_per_stage_decoder: old.n_conv_per_stage_decoder,
      conv_bias: true,
      norm_op: 'InstanceNorm',
      norm_op_kwargs: { affine: true },
      nonlin: 'LeakyReLU',
    },
  };
}

const kinds = new Map<string, NnUNetConfig['kind']>([
  ['PlainConvUNet', 'plain-conv-unet'],
  ['ResidualEncoderUNet', 'residual-encoder-unet'],
]);

export function readArchitecture(
  configuration: object,
  { dimensions, ...ends }: Pick<NnUNetConfig, 'inputChannels' | 'classes'> & { dimensions: number },
): NnUNetConfig {
  const { network_class_name: className, arch_kwargs: given } = modernise(configuration);
  // A class of the same name from another package may compute anything.
  const kind = kinds.get(className.replace(/^dynamic_network_architectures\.architectures\.\w+\./, ''));
  if (!kind) throw unknown('architecture', className, [...kinds.keys()]);
  for (const [key, value] of Object.entries(given)) {
    if (key in shapeSchema.shape || harmless.test(key) || value === (defaults[key] ?? null)) continue;
    throw new TomokitError('unsupported', `the architecture's setting "${key}" is not supported`);
  }
  const shape = parseSettings(shapeSchema, given, "plans.json's arch_kwargs");
  const { affine, eps = 1e-5, track_running_stats: isTracked } = shape.norm_op_kwargs ?? {};
  const [, norm] = /^(?:torch\.nn\.(?:.*\.)?)?(Instance|Batch)Norm(\dd)?$/.exec(shape.norm_op ?? '') ?? [];
  if (!norm) throw unknown('norm', shape.norm_op, ['InstanceNorm', 'BatchNorm']);
  const isBatch = norm === 'Batch';
  if (!(affine ?? isBatch) || (isTracked ?? isBatch) !== isBatch)
    throw unknown(`${norm}Norm with the settings`, shape.norm_op_kwargs, ['it as nnU-Net plans it']);
  const [, activation] = /^(?:torch\.nn\.(?:.*\.)?)?(LeakyReLU|ReLU)$/.exec(shape.nonlin ?? '') ?? [];
  if (!activation) throw unknown('activation', shape.nonlin, ['LeakyReLU', 'ReLU']);

  const repeat = <T>(value: number | T[], length: number): (number | T)[] =>
    Array.isArray(value) ? value : Array.from({ length }, () => value);
  const perStage = <T>(value: number | T[]) => repeat(value, shape.n_stages);
  const in3d = (value: number | number[]) =>
    [...repeat(1, 3 - dimensions), ...repeat(value, dimensions)] as [number, number, number];
  return {
    kind,
    ...ends,
    features: perStage(shape.features_per_stage),
    kernels: perStage(shape.kernel_sizes).map(in3d),
    strides: perStage(shape.strides).map(in3d),
    encoderDepths: perStage(shape.n_blocks_per_stage ?? shape.n_conv_per_stage ?? []),
    decoderDepths: repeat(shape.n_conv_per_stage_decoder, shape.n_stages - 1),
    bias: shape.conv_bias,
    ...(isBatch && { norm: 'batch' }),
    epsilon: Number(eps),
    slope: activation === 'ReLU' ? 0 : Number(shape.nonlin_kwargs?.negative_slope ?? 0.01),
  };
}

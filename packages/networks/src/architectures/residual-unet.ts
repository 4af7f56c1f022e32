import { parseSettings } from '@tomokit/model-file/internal';
import { drawUniform } from '@tomokit/volume';
import { z } from 'zod';
import { type Description, describeNetwork } from '../description.js';
import { add, relu } from '../layers/activation.js';
import { conv, dense } from '../layers/convolution.js';
import { groupNorm } from '../layers/norms.js';
import { maxPool, upsample } from '../layers/resizing.js';
import { type Value, type Zyx, channelsOf } from '../value.js';
import type { Initialiser } from '../weights.js';

/** The size of a residual U-Net. */
export interface ResidualUNetConfig {
  readonly kind: 'residual-unet';
  readonly inputChannels: number;
  readonly classes: number;
  /** The channels of each level, finest first. */
  readonly features: readonly number[];
  /** The window of the pooling after each level but the last. */
  readonly pools: readonly Zyx[];
}

const channels = z.int().min(1).max(4096);
const side = z.int().min(1).max(4);
const schema = z
  .strictObject({
    kind: z.literal('residual-unet'),
    inputChannels: channels,
    classes: channels,
    features: z.array(channels).min(1).max(12),
    pools: z.array(z.tuple([side, side, side])),
  })
  .refine(
    ({ features, pools }) => pools.length === features.length - 1,
    'pools needs one entry fewer than features',
  );

const residualUnit = (x: Value, name: string): Value => relu(add(conv(x, name, channelsOf(x)), x));

/** All convolutions are 3×3×3 without a stride, which is quickest. Norms lie only between levels, where they cost little. */
export function residualLevels(
  input: Value,
  size: Pick<ResidualUNetConfig, 'features' | 'pools'>,
  level = 0,
): Value {
  const [width, pool] = [size.features[level], size.pools.at(level)];
  let x = residualUnit(relu(conv(input, `down${level}.a`, width)), `down${level}.b`);
  if (pool) {
    const coarse = residualLevels(groupNorm(maxPool(x, pool), `pool${level}`), size, level + 1);
    x = add(x, upsample(dense(groupNorm(coarse, `lift${level}`), `lift${level}`, width), pool));
  }
  return residualUnit(x, `up${level}`);
}

/** PyTorch's default ranges, and biases of 0. */
export const residualInit: Initialiser = ({ shape, fanIn }) =>
  shape.length > 1 ? (random) => drawUniform(random, -Math.sqrt(1 / fanIn), Math.sqrt(1 / fanIn)) : undefined;

/** A light U-Net that learns quickly on a CPU. Its values are `image`, `features` and `logits`. */
export function describeResidualUNet(config: ResidualUNetConfig): Description {
  const architecture = parseSettings(schema, config, "the network's architecture");
  function forward({ image }: { image: Value }) {
    const features = residualLevels(image, architecture);
    return { features, logits: dense(features, 'head', architecture.classes) };
  }
  return describeNetwork({ image: architecture.inputChannels }, forward, {
    architecture,
    init: residualInit,
  });
}

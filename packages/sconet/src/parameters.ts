import type { Weights } from '@tomokit/model-file';
import * as nn from '@tomokit/networks';
import type { Random } from '@tomokit/volume';
import type { SconetConfig } from './config.js';
import { describeSconet } from './description.js';

/** From our names to the keys of the authors' checkpoints, step by step. */
const renaming: [RegExp, string][] = [
  [/^points\.input/, 'encoder.fc_pos'],
  [/^points\.output/, 'encoder.fc_c'],
  [/^points\./, 'encoder.'],
  [/^decoder\.latent/, 'decoder.fc_c.'],
  [/^decoder\.output/, 'decoder.fc_out'],
  [/block(\d)\.a/, 'block$1.fc_0'],
  [/block(\d)\.b/, 'block$1.fc_1'],
  [/block/, 'blocks.'],
  [/^unet\.output/, 'unet.final_conv'],
  [/^unet\.down/, 'unet.encoders.'],
  [/^unet\.up1/, 'unet.decoders.0'],
  [/^unet\.up0/, 'unet.decoders.1'],
  [/^unet/, 'encoder.unet3d'],
  [/\.a\./, '.basic_module.SingleConv1.'],
  [/\.b\./, '.basic_module.SingleConv2.'],
  [/scale$/, 'groupnorm.weight'],
  [/offset$/, 'groupnorm.bias'],
  [/filter$/, 'conv.weight'],
];

export const listParameters = (config: SconetConfig): (nn.WeightSpec & { torchName: string })[] =>
  describeSconet(config).weights.map((weight) => ({
    ...weight,
    torchName: renaming.reduce((key, [ours, theirs]) => key.replace(ours, theirs), weight.name),
  }));

/** The shape of each weight by name. Matrices are [in, out] and filters [z, y, x, in, out]. */
export const sconetWeightShapes = (config: SconetConfig): Record<string, number[]> =>
  nn.weightShapes(describeSconet(config));

/** Fresh weights with PyTorch's default ranges. Each residual block's second matrix starts at zero. */
export const initSconetWeights = (config: SconetConfig, random: Random): Weights =>
  nn.initWeights(describeSconet(config), random);

/** Renames and transposes the state dict of the authors' PyTorch model, after checking its names and shapes. */
export function sconetWeightsFromPytorch(stateDict: Weights, config: SconetConfig): Weights {
  const parameters = listParameters(config);
  const weights = parameters.map((weight) => ({ ...weight, name: weight.torchName }));
  // The authors' decoder allocates a layer for the query's coordinates and never calls it.
  const theirs = nn.weightsFromPytorch(
    { ...describeSconet(config), weights, unusedKeys: /^decoder\.fc_p\./ },
    stateDict,
  );
  return Object.fromEntries(parameters.map(({ name, torchName }) => [name, theirs[torchName]]));
}

// Finds the Method and config for a preset's name, or for a model.
import { type ModelFile, joinModels, modelMembers } from '@tomokit/model-file';
import { parseSettings } from '@tomokit/model-file/internal';
import { configNamed } from '@tomokit/training/internal';
import { TomokitError } from '@tomokit/volume';
import { checkList, checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { z } from 'zod';
import type { BaselinePreset, ImpulsePreset, SwinPreset, UNetPreset } from './baselines/settings.js';
import type { ImplicitPreset } from './implicit/settings.js';
import { organMethods } from './methods.js';
import { checkIsForOrgans, kindOf, presetOf } from './model.js';
import type { OrganMethod } from './organ-method.js';
import type { SconetPreset } from './sconet/settings.js';

/** A complete configuration, as plain data: labels, architecture, preprocessing and training. */
export type OrganPreset = SconetPreset | BaselinePreset | ImplicitPreset;

/** The Zod schema of `OrganPreset`: a union with a branch for each Method, describing every setting. */
export const organPresetSchema: z.ZodUnion<readonly z.ZodType<OrganPreset>[]> = z.union(
  organMethods.map(({ schema }) => schema as z.ZodType<OrganPreset>),
);

/** The presets of SCONet. */
export type OrganPresetName = 'paper' | 'paper-64' | 'sconet' | 'tiny' | 'paper-window' | 'paper-64-window';
/** The presets of the baseline networks that the SCONet paper compares with. */
export type BaselinePresetName = `${'unet-2d' | 'unet-3d' | 'swin-unetr-v2' | 'impulse'}${'' | '-tiny'}`;

/**
 * The built-in configurations, by name. `default`, an implicit U-Net, is the most accurate. `paper` and
 * `paper-64` are the SCONet authors' models A and B; `sconet` trains far faster, and `tiny` is for trials.
 */
export const organPresets: Readonly<
  Record<'default', ImplicitPreset> &
    Record<OrganPresetName, SconetPreset> &
    Record<Extract<BaselinePresetName, `unet${string}`>, UNetPreset> &
    Record<Extract<BaselinePresetName, `swin${string}`>, SwinPreset> &
    Record<Extract<BaselinePresetName, `impulse${string}`>, ImpulsePreset>
> = Object.fromEntries(organMethods.flatMap(({ presets }) => Object.entries(presets))) as never;

/** The choice of a recipe. */
export interface OrganPresetOptions {
  /** A name or a whole recipe. Default `default`. */
  readonly preset?: 'default' | OrganPresetName | BaselinePresetName | OrganPreset;
  /** The name of each label value, from 0, the background. Default: the preset's. */
  readonly labels?: readonly string[];
}

/** The options of `initOrganModel`. */
export interface OrganInitOptions extends OrganPresetOptions {
  /** Default 0. */
  readonly seed?: number;
}

/** The options that determine a training run's configuration. */
export interface OrganStartOptions extends OrganInitOptions {
  /**
   * A model to fine-tune. Its architecture and preprocessing are kept, so only the preset's `training` counts.
   * `labels` names the values of the new maps, by default as the model does. Organs are matched by name.
   */
  readonly from?: ModelFile;
}

export function methodFor({ architecture }: { readonly architecture: object }): OrganMethod {
  const kind = kindOf(architecture);
  const method = organMethods.find(({ parts }) => parts.kinds.includes(kind));
  if (method) return method;
  const kinds = organMethods.flatMap(({ parts }) => parts.kinds).join(', ');
  throw new TomokitError('bad-input', `the architecture's kind is none of ${kinds}`);
}

export function methodOfModel(model: ModelFile): OrganMethod {
  checkIsForOrgans(model);
  return methodFor(model.metadata);
}

/** A checked copy of the recipe that the options ask for. */
export function resolvePreset({ preset = 'default', labels }: OrganPresetOptions): OrganPreset {
  if (!preset) throw wrongArgument(preset, 'the preset', 'a name or a recipe');
  const recipe = configNamed<OrganPreset>(preset, organPresets);
  const asked = { ...recipe, labels: labels ?? recipe.labels };
  return parseSettings(methodFor(recipe).schema, asked, 'the preset') as OrganPreset;
}

/** A model's own architecture, preprocessing and labels, with the default training for its network. */
export const organPresetOf = (model: ModelFile): OrganPreset =>
  presetOf(methodOfModel(model).parts, model) as OrganPreset;

/** The config to give `fit`. Its labels name the values of the cases' maps. */
export function configFor(options: OrganStartOptions): OrganPreset {
  checkOptions(options, "{ preset: 'tiny' }");
  const { from, preset = 'default', labels } = options;
  if (!from) return resolvePreset(options);
  const own = organPresetOf(from);
  // With no preset, fine-tuning reuses the training settings in the model's card.
  const { training = own.training }: Partial<OrganPreset> = options.preset ? {} : from.metadata.card;
  return resolvePreset({
    preset: preset === 'default' ? ({ ...own, training } as OrganPreset) : preset,
    labels: labels ?? (typeof preset === 'object' ? preset : own).labels,
  });
}

/**
 * The validated configuration that training with these options would use. With `from`, new organs are
 * appended to that model's labels, and left and right labels replace one that covered both.
 */
export function organRecipeFor(options: OrganStartOptions = {}): OrganPreset {
  const config = configFor(options);
  return options.from ? (methodFor(config).fineTune(options.from, config).config as OrganPreset) : config;
}

/** Creates an untrained organ model with seeded random weights. */
export function initOrganModel(options: OrganInitOptions = {}): ModelFile {
  checkOptions(options, "{ preset: 'tiny' }");
  const { preset = 'default', seed = 0 } = options;
  const config = resolvePreset(options);
  const { metadata, weights } = methodFor(config).init(config, seed);
  const card = { ...metadata.card, ...(typeof preset === 'string' && { preset }) };
  return { metadata: { ...metadata, card }, weights };
}

/** The trainable parameters of a model's network; for an ensemble, of one member. */
export function countOrganParameters(model: ModelFile): number {
  return Object.values(modelMembers(model)[0].weights).reduce((sum, { data }) => sum + data.length, 0);
}

/**
 * Joins models with the same network, preprocessing and labels into an ensemble. It accepts scans like those
 * that any member was trained on.
 */
export function joinOrganModels(models: readonly ModelFile[]): ModelFile {
  checkList(models, 'the models');
  return models.length > 0 ? methodOfModel(models[0]).join(models) : joinModels(models);
}

// plans.json: how a configuration prepares a scan, and its network.
import { parseSettings } from '@tomokit/model-file/internal';
import type { NnUNetConfig } from '@tomokit/networks';
import { TomokitError } from '@tomokit/volume';
import { z } from 'zod';
import { type Resampling, type Stage, axisOrderSchema } from '../settings.js';
import { readArchitecture, unknown } from './architecture.js';
import { type Dataset, parsePythonJson } from './dataset.js';

const anything = z.record(z.string(), z.unknown());
const plansSchema = z.object({
  dataset_name: z.string().optional().catch(undefined),
  image_reader_writer: z.string(),
  label_manager: z.string().default('LabelManager'),
  transpose_forward: axisOrderSchema,
  configurations: z.record(z.string(), anything),
  foreground_intensity_properties_per_channel: anything.optional(),
  foreground_intensity_properties_by_modality: anything.optional(),
});
const configurationSchema = z.looseObject({
  preprocessor_name: z.string(),
  patch_size: z.array(z.int().positive()).min(2).max(3),
  spacing: z.array(z.number().positive()).min(2).max(3),
  normalization_schemes: z.array(z.string()),
  use_mask_for_norm: z.array(z.boolean().nullable()),
  previous_stage: z.string().nullish(),
});
const statisticsSchema = z.object({
  mean: z.number(),
  std: z.number(),
  percentile_00_5: z.number(),
  percentile_99_5: z.number(),
});
const resamplingSchema = z.strictObject({
  is_seg: z.boolean().optional(),
  order: z.int().default(3),
  order_z: z.int().default(0),
  force_separate_z: z.boolean().nullable().default(false),
  separate_z_anisotropy_threshold: z.literal(3).optional(),
});

type Plans = z.infer<typeof plansSchema>;
type Configuration = z.infer<typeof configurationSchema>;

/** The axis order into which each reader puts a scan. */
const readers = new Map([
  ['SimpleITKIO', null],
  ['NibabelIO', null],
  ['SimpleITKIOWithReorient', 'RAS'],
  ['NibabelIOWithReorient', 'RAS'],
]);

function inherit({ configurations }: Plans, name: string): Configuration {
  const chain: string[] = [];
  for (let next: unknown = name; typeof next === 'string'; next = configurations[next].inherits_from) {
    if (chain.includes(next))
      throw new TomokitError('bad-input', `in plans.json, ${next} inherits from itself`);
    if (!Object.hasOwn(configurations, next))
      throw new TomokitError('bad-input', `plans.json has no configuration "${next}"`);
    chain.unshift(next);
  }
  const merged = chain.reduce((all, one) => ({ ...all, ...configurations[one] }), {});
  return parseSettings(configurationSchema, merged, `plans.json's ${name}`);
}

function readNormalisation(
  plans: Plans,
  configuration: Configuration,
  channel: number,
): Stage['normalisation'][0] {
  const schemes: Record<string, () => Stage['normalisation'][0]> = {
    CTNormalization() {
      const all =
        plans.foreground_intensity_properties_per_channel ??
        plans.foreground_intensity_properties_by_modality;
      const { mean, std, percentile_00_5, percentile_99_5 } = parseSettings(
        statisticsSchema,
        all?.[channel],
        `plans.json's intensities of channel ${channel}`,
      );
      return {
        method: 'z-score',
        clip: [percentile_00_5, percentile_99_5],
        mean,
        deviation: Math.max(std, 1e-8),
      };
    },
    ZScoreNormalization: () => ({ method: 'z-score', masked: !!configuration.use_mask_for_norm[channel] }),
    RescaleTo01Normalization: () => ({ method: 'rescale' }),
    RGBTo01Normalization: () => ({ method: 'z-score', mean: 0, deviation: 255 }),
    NoNormalization: () => ({ method: 'none' }),
  };
  const name = configuration.normalization_schemes[channel];
  if (Object.hasOwn(schemes, name)) return schemes[name]();
  throw unknown('normalisation', name, Object.keys(schemes));
}

function readResampling(configuration: Configuration, what: string, orders: readonly number[]): Resampling {
  const [key, known] = [`resampling_fn_${what}`, 'resample_data_or_seg_to_shape'];
  if (configuration[key] !== known) throw unknown('resampler', configuration[key], [known]);
  const { order, order_z, force_separate_z } = parseSettings(
    resamplingSchema,
    configuration[`${key}_kwargs`],
    `plans.json's ${key}_kwargs`,
  );
  if (!orders.includes(order)) throw unknown(`order of ${key}`, order, orders.map(String));
  // Resampling in plane and then linearly along z equals one 3D pass only at order 0 or 1, and not for
  // labels.
  const isSeparable = order_z === 0 || (order_z === 1 && order < 3 && what !== 'seg');
  if (!isSeparable && force_separate_z !== false) throw unknown(`order_z of ${key}`, order_z, ['0']);
  return { order, coarseOrder: isSeparable ? order_z : 0, separate: force_separate_z } as Resampling;
}

export interface Plan {
  readonly stage: Omit<Stage, 'name' | 'trainer' | 'folds' | 'mirrorAxes'>;
  readonly network: NnUNetConfig;
  readonly dimensions: number;
  readonly datasetName?: string;
  /** The configuration whose labels this one refines. */
  readonly previousStage?: string;
}

export function parsePlans(json: string, name: string, dataset: Dataset): Plan {
  const plans = parseSettings(plansSchema, parsePythonJson(json, 'plans.json'), 'plans.json');
  const configuration = inherit(plans, name);
  const { preprocessor_name: preprocessor, patch_size: patch, spacing } = configuration;
  const axes = readers.get(plans.image_reader_writer);
  if (axes === undefined) throw unknown('reader', plans.image_reader_writer, [...readers.keys()]);
  if (preprocessor !== 'DefaultPreprocessor')
    throw unknown('preprocessor', preprocessor, ['DefaultPreprocessor']);
  if (plans.label_manager !== 'LabelManager')
    throw unknown('label manager', plans.label_manager, ['LabelManager']);
  const { channels, outputs, paints, regionNames, foreground } = dataset;
  if (configuration.normalization_schemes.length !== channels.length)
    throw new TomokitError('bad-input', 'plans.json and dataset.json differ in their number of channels');
  const previousStage = configuration.previous_stage ?? undefined;
  const previousLabels = previousStage ? foreground.length : 0;
  const dimensions = patch.length;
  const inputChannels = channels.length + previousLabels;
  return {
    network: readArchitecture(configuration, { dimensions, inputChannels, classes: outputs.length }),
    stage: {
      axes,
      transpose: plans.transpose_forward,
      spacingMm: [null, ...spacing].slice(-3) as Stage['spacingMm'],
      patchVoxels: [1, ...patch].slice(-3) as Stage['patchVoxels'],
      normalisation: channels.map((_, channel) => readNormalisation(plans, configuration, channel)),
      resampling: {
        image: readResampling(configuration, 'data', [0, 1, 3]),
        labels: readResampling(configuration, 'seg', [0, 1]),
        logits: readResampling(configuration, 'probabilities', [0, 1]),
      },
      ...{ outputs, paints, previousLabels },
      ...(regionNames && { regions: regionNames }),
      ...(previousStage && foreground.at(-1) !== previousLabels && { previousValues: foreground }),
    },
    ...{ dimensions, previousStage, datasetName: plans.dataset_name },
  };
}

import type { ModelFile, ModelMetadata } from '@tomokit/model-file';
import { checkModel, parseSettings } from '@tomokit/model-file/internal';
import { type Description, type Network, describeArchitecture } from '@tomokit/networks';
import { describeUNet } from '@tomokit/unet3d';
import { TomokitError } from '@tomokit/volume';
import { checkOptions, wrongArgument } from '@tomokit/volume/internal';
import { labelsSchema } from '../labelled-scan.js';
import { type SlidingWindowConfig, type SlidingWindowPreprocessing, preprocessingSchema } from './config.js';

/** A model's metadata, checked. */
export interface Settings {
  readonly description: Description;
  readonly labels: readonly string[];
  readonly preprocessing: SlidingWindowPreprocessing;
}

export const channelNames = ({ channels }: SlidingWindowPreprocessing): string[] =>
  channels.map(({ name }) => name);

/** What each logit stands for. */
export const outputNames = ({ labels, preprocessing }: Omit<Settings, 'description'>): readonly string[] =>
  labels.slice(preprocessing.regions ? 1 : 0);

export const describeKind = (architecture: unknown): Description =>
  describeArchitecture(architecture, { unet3d: describeUNet });

function readSettings(metadata: Pick<ModelMetadata, 'architecture' | 'labels' | 'preprocessing'>): Settings {
  const labels = parseSettings(labelsSchema, metadata.labels, "the model's list of labels");
  const preprocessing = parseSettings(
    preprocessingSchema,
    metadata.preprocessing,
    "the model's preprocessing",
  );
  const description = describeKind(metadata.architecture);
  const { inputs, values, multiple, pads } = description;
  const { channels, patchVoxels } = preprocessing;
  const [taken, given] = [values.image, values.logits].map((value) => value?.shape.at(-1));
  const problem =
    (inputs.length > 1 && 'it takes more than voxels') ||
    (taken !== channels.length && `it takes ${taken} channels, and ${channels.length} are named`) ||
    (given !== outputNames({ labels, preprocessing }).length &&
      `it gives ${given} classes, and ${labels.length} labels are named`) ||
    (Object.entries(preprocessing.regions ?? {}).some(
      ([name, held]) => !held.includes(labels.indexOf(name)) || Math.max(...held) >= labels.length,
    ) &&
      'each region must be named as a label, and hold that label and no unnamed value') ||
    (!pads &&
      patchVoxels.some((side, axis) => side % multiple[2 - axis]) &&
      `patchVoxels must be multiples of ${multiple.toReversed().join('×')}, not ${patchVoxels.join('×')}`);
  if (problem) throw new TomokitError('bad-input', `the network does not suit the model: ${problem}`);
  return { description, labels, preprocessing };
}

export function settingsFor(config: SlidingWindowConfig): Settings {
  const { labels, architecture, preprocessing } = config;
  const sizes = { inputChannels: preprocessing.channels.length, classes: outputNames(config).length };
  return readSettings({ labels, preprocessing, architecture: { ...sizes, ...architecture } });
}

export const batchShape = ({ preprocessing, training }: SlidingWindowConfig): number[] => [
  training.batchSize,
  ...preprocessing.patchVoxels.toReversed(),
  preprocessing.channels.length,
];

export function settingsOf(model: ModelFile): Settings {
  checkModel(model);
  return readSettings(model.metadata);
}

export function metadataOf({ description, labels, preprocessing }: Settings, card: object): ModelMetadata {
  return { task: 'segmentation', architecture: description.architecture!, preprocessing, labels, card };
}

/** The options of `segmentationModel`: how the network's input was made, and what its output means. */
export interface SegmentationModelOptions extends SlidingWindowPreprocessing {
  /** The name of each class, from 0, the background. */
  readonly labels: readonly string[];
  /** The model card: its `name`, `description`, `licence` and so on. */
  readonly card?: object;
}

/** Makes a model of a network that you trained, with all that is needed to run it. `writeModel` saves it. */
export async function segmentationModel(
  network: Network,
  options: SegmentationModelOptions,
): Promise<ModelFile> {
  const architecture = network?.description?.architecture;
  if (!architecture) throw wrongArgument(network, 'the network', 'one of a named kind, such as a UNet3d');
  checkOptions(options, '{ labels, channels, axes, spacingMm, patchVoxels }');
  const { labels, card = {}, ...preprocessing } = options;
  const metadata = metadataOf(readSettings({ architecture, labels, preprocessing }), card);
  return { metadata, weights: await network.readWeights() };
}

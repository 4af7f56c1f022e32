// The task `segmentation`, whose preset is planned from the cohort.
import type { Case } from '@tomokit/datasets';
import { segmentationCases } from '@tomokit/datasets/node';
import type { ModelFile } from '@tomokit/model-file';
import { trainingWork } from '@tomokit/models/work';
import { renderOrganGallery } from '@tomokit/report';
import {
  type SlidingWindowConfig as Config,
  describePlan,
  planSegmentation,
  slidingWindowMethod as method,
} from '@tomokit/segmentation';
import { countSteps, fit } from '@tomokit/training';
import { prepareCase } from '@tomokit/training/internal';
import { TomokitError } from '@tomokit/volume';
import { readVolumeInfo } from '@tomokit/volume-io/node';
import { type Listeners, progressOf } from '../../listeners.js';
import { isNnunet } from '../../methods/index.js';
import { type StoredModel, choosePreset } from '../../models.js';
import { changeRecipe } from '../../training/recipe.js';
import {
  type OpenChoice,
  type Trainer,
  type Training,
  asDataset,
  withHashes,
} from '../../training/trainer.js';
import { training as organs } from './train.js';

const presets = { default: true, nnunet: true };

/** Converts `from` to a sliding-window model to fine-tune. A detector gives only its network and spacing. */
async function sourceOf(from: StoredModel, cases: readonly Case[]): Promise<ModelFile> {
  const { metadata } = from;
  if (isNnunet(metadata)) {
    const [{ nnunetForTuning }, { labels }] = [
      await import('@tomokit/nnunet'),
      await segmentationCases(asDataset(cases)),
    ];
    return nnunetForTuning(from, {
      labels,
      scan: await readVolumeInfo(cases[0].image, { prefer: cases[0].prefer, volume: cases[0].volume }),
    });
  }
  if (metadata.task !== 'aneurysm') return from;
  const { inputChannels: length } = metadata.architecture as { inputChannels: number };
  const { voxelMm } = metadata.preprocessing as { voxelMm: number };
  const channels = Array.from({ length }, (_, i) => ({
    name: `feature ${i}`,
    normalisation: { method: 'z-score' },
  }));
  const preprocessing = {
    channels,
    axes: 'RAS',
    spacingMm: [voxelMm, voxelMm, voxelMm],
    patchVoxels: [48, 48, 48],
    regions: {},
  };
  const architecture = { ...metadata.architecture, kind: 'unet3d' };
  return { ...from, metadata: { ...metadata, task: 'segmentation', architecture, preprocessing } };
}

const workOf = (config: Config, steps: number) => trainingWork(method.init(config, 0), config, steps);

async function plan(choice: OpenChoice, from?: StoredModel): Promise<Config> {
  const { cohort, minutes, steps, epochs } = choice;
  const preset = choosePreset(presets, choice.preset ?? 'default');
  if (!cohort)
    throw new TomokitError('bad-argument', 'this task plans its settings from the scans: give --dataset');
  const entries = await cohort();
  const { cases, ...names } = await segmentationCases(asDataset(entries));
  const { planned, config, fingerprint } = await planSegmentation(cases, {
    ...{
      ...names,
      ...progressOf(choice),
      preset,
      minutes,
      steps,
      epochs,
      from: from && (await sourceOf(from, entries)),
    },
    change: (base) => changeRecipe(base, choice, method.schema, () => {}),
    async beforeTiming(usual) {
      await choice.startBackend?.();
      await choice.onWork?.(await workOf(usual, usual.training.duration));
    },
  });
  const length = (steps ?? epochs) && {
    duration: (steps ?? epochs)!,
    durationUnit: steps ? ('steps' as const) : ('epochs' as const),
  };
  for (const line of describePlan({ ...config, training: { ...config.training, ...length } }, fingerprint))
    choice.onStatus?.(line);
  return planned;
}

async function preview(
  entries: readonly Case[],
  config: Config,
  options: Listeners & { seed: number; count?: number },
) {
  const { count = 6 } = options;
  const { cases } = await segmentationCases(asDataset(entries));
  const cohort = [];
  for (const entry of cases.entries()) cohort.push(await prepareCase(method, entry, { ...options, config }));
  const sampler = method.sample(cohort, config, options);
  const patches = [];
  for (let step = 1; patches.length < count; step++) patches.push(...(await sampler.draw(step)).patches);
  const cards = patches.slice(0, count).flatMap(({ channels, labels, subjectIndex, box, augmentation }) =>
    channels.map((image, i) => ({
      image,
      labels,
      parameters: { box, augmentation },
      caption: `${cases[subjectIndex].name}: ${config.preprocessing.channels[i].name}`,
    })),
  );
  return renderOrganGallery(cards, config.labels, [
    `The first ${count} patches, as augmented`,
    ...describePlan(config),
  ]);
}

/** Fine-tunes an organ model, which keeps its own preprocessing, so has no plan and only one channel. */
async function openOrganModel(choice: OpenChoice, from: StoredModel): Promise<Trainer> {
  const trainer = await organs.open(choice, from);
  function ofOneChannel(cases: readonly Case[]): readonly Case[] {
    const [{ channelNames: names = [] }] = cases;
    if (names.length < 2) return cases;
    const message = `this model takes one channel, and the cases have ${names.join(', ')}: train without --from, or list one channel's files in a manifest`;
    throw new TomokitError('bad-input', message, { file: from.path });
  }
  return {
    ...trainer,
    train: (cases, options) => trainer.train(ofOneChannel(cases), options),
    preview: (cases, options) => trainer.preview(ofOneChannel(cases), options),
  };
}

async function open(choice: OpenChoice, from?: StoredModel): Promise<Trainer> {
  if (from?.metadata.task === 'organs') return openOrganModel(choice, from);
  const base = (choice.base as Config | undefined) ?? (await plan(choice, from));
  const config = await changeRecipe(base, choice, method.schema, (changed) => method.init(changed, 0));
  const { steps, epochs, preset: presetName = 'default' } = choice;
  const stepsFor = ({ length }: readonly Case[]) =>
    countSteps(
      config.training,
      { cases: length, stepsPerEpoch: Math.ceil(length / config.training.batchSize) },
      { steps, epochs },
    );
  return {
    ...{ base, recipe: { ...config, labels: undefined } as Trainer['recipe'], schema: method.schema, from },
    async train(entries, { hashes, ...options }) {
      const { cases: all, channels } = await segmentationCases(asDataset(entries), { labels: config.labels });
      // With several channels, the run's hash is a combined one, and must not be passed off as a scan's.
      const known = hashes.map((own) => (channels.length > 1 ? { ...own, scan: '' } : own));
      const { cases, validation } = withHashes(all, known);
      const source = from && (await sourceOf(from, entries));
      return fit(method, cases, { ...options, validation, config, presetName, steps, epochs, from: source });
    },
    preview: (entries, options) => preview(entries, config, options),
    work: (entries) => workOf(config, stepsFor(entries)),
    countSteps: stepsFor,
  };
}

export const training: Training = {
  ...organs,
  open,
  init: async (choice) => method.init(await plan(choice), choice.seed),
  join: (models) => (method.owns(models[0].metadata) ? method.join(models) : organs.join(models)),
};

import { joinModels } from '@tomokit/model-file';
import { Network, initWeights, networkCost } from '@tomokit/networks';
import { networkToOnnx } from '@tomokit/networks/onnx';
import { type PatchBatch, type SampledSubject, centresByLabel, sampleBatch } from '@tomokit/patch-sampler';
import { volumeReader } from '@tomokit/spline-deform';
import { type Method, type PrepareOptions, checkChannels } from '@tomokit/training';
import { lossBytes } from '@tomokit/training/internal';
import { drawAugmentation, resampleLabelMap } from '@tomokit/transforms';
import { type LabelMap, type Volume, createRandom, drawIndex, labelMapOn, voxelCount } from '@tomokit/volume';
import { type LabelSurvey, type LabelledScan, surveyLabels, withoutUnseen } from '../labelled-scan.js';
import type { Labeller } from '../labeller.js';
import { type SegmentationScores, scoreLogits } from '../step-scores.js';
import { scoreLabeller } from '../validation.js';
import { type SlidingWindowConfig, configSchema } from './config.js';
import { adaptWeights } from './fine-tune.js';
import { openLabeller } from './label.js';
import { lossOf } from './loss.js';
import { batchShape, channelNames, metadataOf, settingsFor, settingsOf } from './model.js';
import { cropperFor, describeInput, ordersOf, prepareChannels, withAxes } from './prepare.js';
import { validationWork } from './validator.js';

/** The types of `slidingWindowMethod`. */
export interface SlidingWindowTypes {
  readonly config: SlidingWindowConfig;
  readonly content: LabelledScan;
  readonly prepared: SampledSubject & LabelSurvey;
  readonly batch: PatchBatch & Pick<LabelSurvey, 'unlabelled'>;
  readonly scores: SegmentationScores;
  readonly predictor: Labeller;
}

const batchStream = 2;

/** Preprocesses and caches a case. Its ignore label is renumbered to one above the last label. */
async function prepare(
  content: LabelledScan,
  config: SlidingWindowConfig,
  { cache, signal }: PrepareOptions,
): Promise<SlidingWindowTypes['prepared']> {
  const { labels: names, preprocessing } = config;
  const scan = checkChannels(content.scan, channelNames(preprocessing));
  const survey = surveyLabels(content, names);
  const crop = cropperFor(scan, preprocessing);
  const channels = await prepareChannels(scan.map(crop), preprocessing, { signal });
  const turned = withAxes(crop(content.labels), preprocessing.axes);
  const order = ordersOf(turned, preprocessing).map((own) => +(own === 3)) as [0 | 1, 0 | 1, 0 | 1];
  const { data } = resampleLabelMap(turned, { size: channels[0].size, order });
  const values = new (names.length < 256 ? Uint8Array : Uint16Array)(data.length);
  for (let i = 0; i < data.length; i++) values[i] = data[i] === survey.ignore ? names.length : data[i];
  const labels = labelMapOn(channels[0], values);
  return {
    ...survey,
    channels: channels.map((channel) => volumeReader<Volume>(channel, cache.put(channel.data))),
    labels: volumeReader<LabelMap>(labels, cache.put(values)),
    centres: centresByLabel(labels, { ignore: names.length }),
  };
}

/**
 * The Method for patch-based segmentation with sliding-window inference, for any number of channels. It takes
 * unet3d, or any network of `describeArchitecture` whose only input is an image.
 */
export const slidingWindowMethod: Method<SlidingWindowTypes> = {
  name: 'sliding-window',
  owns: ({ task, preprocessing }) => task === 'segmentation' && !('kind' in preprocessing),
  channels: (model) => channelNames(settingsOf(model).preprocessing),
  open: openLabeller,
  toOnnx(model) {
    const { description, preprocessing } = settingsOf(model);
    return networkToOnnx(description, model, { input: describeInput(preprocessing) });
  },
  schema: configSchema,
  presets: {},

  init(config, seed) {
    const settings = settingsFor(config);
    // This checks the augmentation before any case is read.
    drawAugmentation(createRandom(seed), { ...config.training.augmentation, channels: 1 });
    const metadata = metadataOf(settings, { origin: 'untrained', seed });
    return { metadata, weights: initWeights(settings.description, createRandom(seed)) };
  },

  fineTune: (from, config) => ({ config, weights: adaptWeights(from, settingsFor(config)) }),

  bytesToLearn(config) {
    const { labels, preprocessing, training } = config;
    const image = batchShape(config);
    const logits = training.batchSize * voxelCount({ size: preprocessing.patchVoxels }) * labels.length;
    return networkCost(settingsFor(config).description, { image }).trainBytes + lossBytes(logits);
  },

  prepare,

  sample(prepared, { labels, preprocessing: { patchVoxels }, training }, { seed = 0, onFinding }) {
    const cohort = withoutUnseen(prepared, labels, onFinding);
    const { batchSize, foregroundShare, augmentation } = training;
    const options = { patchVoxels, batchSize, foregroundShare, augmentation };
    return {
      stepsPerEpoch: Math.ceil(cohort.length / batchSize),
      prepareAhead: true,
      async draw(step) {
        const random = createRandom(seed, batchStream, step);
        // The loss takes one list of unlabelled classes, so a batch comes from cases that agree on it.
        const { unlabelled } = cohort[drawIndex(random, cohort.length)];
        const indices = [...cohort.keys()].filter((i) => String(cohort[i].unlabelled) === String(unlabelled));
        const batch = await sampleBatch(
          indices.map((i) => cohort[i]),
          random,
          options,
        );
        const patches = batch.patches.map((patch) => ({
          ...patch,
          subjectIndex: indices[patch.subjectIndex],
        }));
        return { ...batch, patches, unlabelled };
      },
      describe: ({ patches }, names) =>
        `patches of ${[...new Set(patches.map(({ subjectIndex }) => names[subjectIndex]))].join(', ')}`,
    };
  },

  learn(start, { config, steps, from }) {
    const { labels: names, training } = config;
    const { description } = settingsOf(start);
    const network = new Network(description, start.weights, { momentum: training.normMomentum ?? 0.9 });
    const ignore = names.length;
    return {
      network,
      passOver: (batch) => ({
        loss: () => lossOf(network, batch, config, { ignore, unlabelled: batch.unlabelled }),
      }),
      score: ({ labels, unlabelled }, { logits }) =>
        scoreLogits(logits, labels.data, names, { ignore, unlabelled }),
      describe: () => ({
        ...start.metadata,
        card: { origin: from ? 'fine-tuned' : 'trained', steps, training },
      }),
      dispose: () => network.dispose(),
    };
  },

  validator: {
    work: (config, scan) => validationWork(settingsFor(config).description, config, scan),
    score: scoreLabeller,
  },

  join: (models) => joinModels(models),
};

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { beforeAll, expect, it } from 'vitest';
import { z } from 'zod';
import {
  countOrganParameters,
  initOrganModel,
  joinOrganModels,
  organPresetSchema,
  organPresets,
  previewOrganSamples,
  trainOrganModel,
} from '../src/index.js';
import {
  baselinePreset,
  ballPreset,
  caseOf,
  diceOf,
  drawBalls,
  networks,
  presetFor,
  segmentOnce,
} from './scans.js';

const labelled = drawBalls();
const cases = [caseOf(labelled, 'straight'), caseOf(drawBalls({ turn: 0.3 }), 'turned')];

beforeAll(() => useBackend('simd', { threads: 1 }));

it('describes every setting, and accepts every preset', () => {
  const undescribed = ({ properties = {}, anyOf = [], oneOf = [] }) => [
    ...Object.entries(properties).flatMap(([name, part]) => (part.description ? undescribed(part) : name)),
    ...[...anyOf, ...oneOf].flatMap(undescribed),
  ];
  expect(undescribed(z.toJSONSchema(organPresetSchema))).toEqual([]);
  for (const preset of Object.values(organPresets)) expect(organPresetSchema.parse(preset)).toEqual(preset);
});

it('opens a model file of format version 1 that names no kind of network', async () => {
  // Too narrow to have learnt the second ball. Its weights were rounded, so that it packs well.
  const model = decodeModel(
    gunzipSync(readFileSync(new URL('fixtures/sconet-v1.safetensors.gz', import.meta.url))),
  );
  expect(model.metadata.architecture).not.toHaveProperty('kind');
  const { labels } = await segmentOnce(model, labelled.scan);
  expect(diceOf(labelled.labels, labels, [1])[0]).toBeGreaterThan(0.8);
});

const inParts = baselinePreset('unet-2d', {
  architecture: { width: 2 },
  preprocessing: { patchVoxels: [128, 128, 4] },
  training: { batchSize: 9 },
});

it.each([...networks, 'parts'])('resumes %s to the very weights of an unbroken run', async (network) => {
  const options = { preset: network === 'parts' ? inParts : presetFor(network), steps: 5, seed: 2 };
  let saved;
  const checkpoints = {
    load: async () => saved,
    isDue: () => false,
    save: async (next) => void (saved = next),
  };
  const controller = new AbortController();
  const onStep = ({ step }) => void (step === 3 && controller.abort());
  await expect(
    trainOrganModel(cases, { ...options, checkpoints, onStep, signal: controller.signal }),
  ).rejects.toThrow('aborted');
  const steps = [];
  const resumed = await trainOrganModel(cases, {
    ...options,
    checkpoints,
    onStep: ({ step }) => void steps.push(step),
  });
  expect(steps).toEqual([4, 5]);
  expect(Buffer.from(encodeModel(resumed)).equals(encodeModel(await trainOrganModel(cases, options)))).toBe(
    true,
  );
});

it('previews the cases and the truth of the first steps, and loads no other case', async () => {
  const preset = ballPreset({ training: { queries: 3, surfaceShare: 0.5 } });
  const [options, trained] = [{ preset, steps: 12, seed: 5 }, []];
  await trainOrganModel(cases, {
    ...options,
    onStep: ({ organDice }) => void trained.push(Object.keys(organDice)),
  });
  const samples = await previewOrganSamples(cases, options);
  const organsOf = ({ labels, names }) => names.filter((_, label) => label > 0 && labels.includes(label));
  expect(samples.map(organsOf)).toEqual(trained);
  expect(new Set(trained.map(String)).size).toBeGreaterThan(1);
  const one = cases.map((item) =>
    item.name === samples[0].caseName ? item : { ...item, load: expect.unreachable },
  );
  expect(await previewOrganSamples(one, { ...options, steps: 1 })).toEqual([samples[0]]);
});

it.each(networks)('averages the logits of an ensemble of %s', async (network) => {
  const before = tf.memory().numTensors;
  const plain = initOrganModel({ preset: presetFor(network) });
  const favouring = (bias) => {
    const model = structuredClone(plain);
    (model.weights['decoder.output.bias'] ?? model.weights['unet.output.bias']).data.set(bias);
    return model;
  };
  // No member prefers `dim`; their mean does.
  const members = [favouring([900, 0, 700]), favouring([0, 900, 700]), favouring([300, 300, 0])];
  const ensemble = decodeModel(encodeModel(joinOrganModels(members)));
  expect(countOrganParameters(ensemble)).toBe(countOrganParameters(plain));
  const { labels } = await segmentOnce(ensemble, drawBalls({ size: [36, 30, 50] }).scan);
  expect(labels.data.every((label) => label === 2)).toBe(true);
  expect(tf.memory().numTensors).toBe(before);
});

it('joins models that fit together, and expects the scans of them all', async () => {
  const preset = ballPreset();
  const models = [];
  for (const spacing of [
    [2, 2, 3],
    [3, 2, 4],
  ])
    models.push(await trainOrganModel([caseOf(drawBalls({ spacing }))], { preset, steps: 1 }));
  const { trainedOn } = joinOrganModels(models).metadata.preprocessing;
  expect(trainedOn).toMatchObject({ finestMm: [2, 2, 3], coarsestMm: [3, 2, 4] });
  const joinWith = (options) => () => joinOrganModels([models[0], initOrganModel(options)]);
  expect(joinWith({ preset: ballPreset({ preprocessing: { unitMm: 90 } }) })).toThrow('preprocessing');
  expect(joinWith({ preset, labels: ['background', 'dim', 'bright'] })).toThrow('labels');
  expect(joinWith({ preset: presetFor('unet-3d') })).toThrow('architecture');
});

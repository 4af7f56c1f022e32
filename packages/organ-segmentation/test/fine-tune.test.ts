import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from '@tomokit/backends';
import { labelMapOn } from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  initOrganModel,
  joinOrganModels,
  organPresetOf,
  organRecipeFor,
  previewOrganSamples,
  trainOrganModel,
} from '../src/index.js';
import { ballPreset, caseOf, diceOf, drawBalls, networks, presetFor, segmentOnce } from './scans.js';

const first = drawBalls();
const later = drawBalls({ size: [30, 26, 26], spacing: [2.5, 2.5, 3] });

/** The case with its labels 0, 1 and 2 renumbered. */
const renumbered = ({ scan, labels }, values, rest) =>
  caseOf({
    scan,
    labels: labelMapOn(
      labels,
      labels.data.map((label) => values[label]),
    ),
    ...rest,
  });
const unseen = drawBalls({ size: [32, 28, 28], spacing: [2.25, 2.25, 2.8] });
const scoresOf = async (model) =>
  diceOf(unseen.labels, (await segmentOnce(model, unseen.scan)).labels, [1, 2]);

beforeAll(() => useBackend('simd', { threads: 1 }));

describe.each(['sconet', 'implicit-unet', 'unet-3d'])('%s that knows one organ', (network) => {
  const preset = presetFor(network);
  let from;

  beforeAll(async () => {
    const labels = ['background', 'bright'];
    from = await trainOrganModel([renumbered(first, [0, 1, 0])], { preset, labels, steps: 100 });
  });

  it('learns a second from maps that outline it alone, and keeps the first', async () => {
    const [tensors, findings] = [tf.memory().numTensors, []];
    const model = await trainOrganModel([renumbered(later, [0, 0, 1])], {
      from,
      preset,
      labels: ['background', 'dim'],
      // With 100, whether a U-Net has begun to find the new organ depends on the seed, and on rounding.
      steps: network === 'unet-3d' ? 200 : 100,
      onFinding: ({ code }) => findings.push(code),
    });
    expect(model.metadata.labels).toEqual(['background', 'bright', 'dim']);
    expect(findings).toEqual(['organs-added', 'organs-kept']);
    const [[before], [kept, added]] = [await scoresOf(from), await scoresOf(model)];
    expect(before).toBeGreaterThan(0.85);
    expect(kept).toBeGreaterThan(before - 0.04);
    expect(added).toBeGreaterThan(0.8);
    expect(model.metadata.preprocessing.trainedOn).toMatchObject({
      finestMm: [2, 2, 3],
      coarsestMm: [2.5, 2.5, 3],
    });
    expect(tf.memory().numTensors).toBe(tensors);
  });

  it('parts its organ into the sides that the cases outline', async () => {
    const [labels, findings] = [['background', 'Right Bright', 'bright_left'], []];
    const onFinding = ({ code }) => findings.push(code);
    const still = { ...preset, training: { ...preset.training, rate: 1e-30 } };
    const cases = [caseOf(later), renumbered(first, [0, 0, 2], { unlabelled: ['Right Bright'] })];
    const model = await trainOrganModel(cases, { from, preset: still, labels, steps: 1, onFinding });
    expect([model.metadata.labels, findings[0]]).toEqual([labels, 'organs-parted']);
    const bias = Object.keys(from.weights).findLast((name) => name.endsWith('output.bias'));
    const [background, both] = from.weights[bias].data;
    expect([...model.weights[bias].data]).toEqual([background, both, both]);
    // The model's outline of both must not be taught as the side that a case leaves out.
    const samples = await previewOrganSamples([{ ...cases[1], name: 'left' }, cases[0]], {
      from,
      preset,
      labels,
      steps: 8,
    });
    const left = samples.filter(({ caseName }) => caseName === 'left');
    expect([1, 2].map((label) => left.some((sample) => sample.labels.includes(label)))).toEqual([
      false,
      true,
    ]);
    expect(() => organRecipeFor({ from: model, labels: ['background', 'bright'] })).toThrow(
      'outline the sides apart',
    );
  });

  it('outlines an organ itself only where the cases are silent about it', async () => {
    const labels = ['background', 'dim', 'Bright'];
    const taught = async (cases) => {
      const samples = await previewOrganSamples(cases, { from, preset, labels, steps: 8 });
      expect(samples[0].names).toEqual(['background', 'bright', 'dim']);
      return samples.filter((sample) => sample.caseName === 'asked').some(({ labels }) => labels.includes(1));
    };
    const asked = (rest) => ({ ...renumbered(later, [0, 0, 1], rest), name: 'asked' });
    const whole = renumbered(first, [0, 2, 1]);
    expect(await taught([asked()])).toBe(true);
    expect(await taught([asked({ unlabelled: ['Bright'] }), whole])).toBe(true);
    expect(await taught([asked(), whole])).toBe(false);
  });
});

it.each(networks)("starts %s from the model's own weights, size and preprocessing", async (network) => {
  const preset = presetFor(network);
  const members = [1, 2].map((seed) => initOrganModel({ preset, seed }));
  const still = {
    ...preset,
    architecture: { ...preset.architecture, width: 4 },
    training: { ...preset.training, rate: 1e-30 },
  };
  const model = await trainOrganModel([caseOf(first)], {
    from: joinOrganModels(members),
    preset: still,
    steps: 1,
  });
  const name = Object.keys(model.weights).findLast((name) => name.endsWith('output.weight'));
  expect(model.weights[name]).toEqual(members[0].weights[name]);
  expect(organPresetOf(model)).toMatchObject({
    architecture: preset.architecture,
    preprocessing: preset.preprocessing,
  });
});

it('refuses a preset of another network, another task and an undeclared label', async () => {
  const from = initOrganModel({ preset: ballPreset() });
  const train = (options) => trainOrganModel([caseOf(first)], { from, steps: 1, ...options });
  await expect(train({ preset: 'unet-2d' })).rejects.toThrow('the model to fine-tune is SCONet');
  await expect(
    train({ from: { ...from, metadata: { ...from.metadata, task: 'aneurysm' } } }),
  ).rejects.toThrow('"aneurysm"');
  await expect(train({ labels: ['background', 'dim'] })).rejects.toThrow(/^balls: label 2 is not declared/);
});

it('goes on with the settings that a model was trained with, unless a preset is named', async () => {
  const tiny = ballPreset();
  const preset = { ...tiny, training: { ...tiny.training, rate: 0.0123 } };
  const from = await trainOrganModel([caseOf(first)], { preset, steps: 1 });
  expect(organRecipeFor({ from }).training).toEqual(preset.training);
  expect(organRecipeFor({ from, preset: 'default' }).training.rate).not.toBe(0.0123);
});

it('gives each side the settings that name the pair', () => {
  const labels = ['background', 'kidney_left', 'kidney_right'];
  const recipe = organRecipeFor({ from: initOrganModel(), labels });
  expect(recipe.labels).toEqual(['background', 'liver', 'kidney_left', 'spleen', 'pancreas', 'kidney_right']);
  expect(recipe.preprocessing.islands.parts).toMatchObject({ kidney_left: 1, kidney_right: 1, pancreas: 2 });
  expect(Object.keys(recipe.training.augmentation.enhancement).sort()).toEqual(recipe.labels.slice(1).sort());
});

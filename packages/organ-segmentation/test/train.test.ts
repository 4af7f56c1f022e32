import * as tf from '@tensorflow/tfjs-core';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { largestDifference, scratchFolder } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { openDiskCache } from '@tomokit/training/node';
import { affineDeterminant, labelMapOn, volumeOn } from '@tomokit/volume';
import { beforeAll, expect, it } from 'vitest';
import { compactLabels, labelAt } from '../src/compact-labels.js';
import {
  createSegmenter,
  initOrganModel,
  organPresets,
  previewOrganSamples,
  trainOrganModel,
} from '../src/index.js';
import { ballPreset, balls, caseOf, diceOf, drawBalls, restore } from './scans.js';

const labelled = drawBalls();
const cases = [caseOf(labelled)];
const preset = ballPreset();

beforeAll(() => useTestBackend());

it.each(Object.keys(organPresets))('stores preset %s whole in a model file', (name) => {
  const { metadata } = decodeModel(encodeModel(initOrganModel({ preset: name })));
  expect(metadata.preprocessing).toEqual(organPresets[name].preprocessing);
  expect(metadata.architecture).toMatchObject(organPresets[name].architecture);
});

it.each([
  [
    'max pooling and a fit to the unit cube',
    { architecture: { pooling: 'max' }, preprocessing: { unitMm: 'fit' } },
  ],
  ['rescaled windows', { preprocessing: { window: organPresets['paper-window'].preprocessing.window } }],
])('learns and predicts with %s', { tags: 'long' }, async (_, change) => {
  const log = [];
  const model = await trainOrganModel(cases, {
    preset: ballPreset(change),
    onStep: (report) => log.push(report),
  });
  const { labels } = await createSegmenter(model).segment(labelled.scan);
  expect(Math.min(...diceOf(labelled.labels, labels, [1, 2]))).toBeGreaterThan(0.85);
  expect(log.at(-1).loss).toBeLessThan(log[0].loss / 3);
  expect(log.at(-1).dice).toBeGreaterThan(0.8);
  expect(log[0].kappa).toBeLessThan(0.3);
  expect(log.at(-1).kappa).toBeGreaterThan(0.75);
});

it('repeats a run from its seed, in any axis order, and leaks nothing', async () => {
  const before = tf.memory().numTensors;
  const turn = (volume) => restore(volume, [2, 1, 0], [false, true, false]);
  const turned = [caseOf({ scan: turn(labelled.scan), labels: turn(labelled.labels) })];
  const run = async (cases, seed) =>
    (await trainOrganModel(cases, { preset, seed, steps: 3 })).weights['decoder.output.weight'];
  const first = await run(cases, 1);
  expect(await run(turned, 1)).toEqual(first);
  expect(await run(cases, 2)).not.toEqual(first);
  expect(tf.memory().numTensors).toBe(before);
});

it('learns two organs outlined in a case each, round an ignored patch', { tags: 'long' }, async () => {
  const only = (label, name) => {
    // The ignored slices cross both balls.
    const data = labelled.labels.data.map((value, i) =>
      Math.floor(i / 36) % 30 === 15 ? 9 : value === label ? label : 0,
    );
    return caseOf({ ...labelled, labels: labelMapOn(labelled.labels, data), ignore: 9, unlabelled: [name] });
  };
  // Were it taught as background, `dim` would lose by three cases to one.
  const cohort = [only(1, 'dim'), only(1, 'dim'), only(1, 'dim'), only(2, 'bright')];
  const log = [];
  const model = await trainOrganModel(cohort, { preset, steps: 120, onStep: (report) => log.push(report) });
  const { labels } = await createSegmenter(model).segment(labelled.scan);
  expect(Math.min(...diceOf(labelled.labels, labels, [1, 2]))).toBeGreaterThan(0.8);
  expect(Object.keys(log.at(-1).organDice)).toHaveLength(1);
  expect(model.metadata.preprocessing.trainedOn.organSpanMm).toBeNull();
});

it('keeps its cases in the cache that it is given, to the same weights', async () => {
  const disk = openDiskCache(scratchFolder());
  let bytes = 0;
  const cache = { put: (array) => ((bytes += array.byteLength), disk.put(array)) };
  const findings = [];
  const options = { preset, labels: [...preset.labels, 'spleen'], steps: 2 };
  const model = await trainOrganModel(cases, { ...options, cache, onFinding: (item) => findings.push(item) });
  disk.close();
  expect(model).toEqual(await trainOrganModel(cases, options));
  expect(bytes).toBeGreaterThan(52 * 500);
  expect(findings).toMatchObject([{ message: expect.stringContaining('no case outlines spleen') }]);
});

it('never mirrors a sample, however strong the distortion', async () => {
  const wild = ballPreset({ training: { distortion: 2, queries: 4, surfaceShare: 0 } });
  const plain = ballPreset({ training: { distortion: 0, queries: 4, surfaceShare: 0 } });
  const handedness = ({ queries: q }) => {
    const edges = [3, 6, 9].flatMap((at) => [q[at] - q[0], q[at + 1] - q[1], q[at + 2] - q[2], 0]);
    return Math.sign(affineDeterminant(Float64Array.from([...edges, 0, 0, 0, 1])));
  };
  const [moved, still] = [
    await previewOrganSamples(cases, { preset: wild, steps: 20 }),
    await previewOrganSamples(cases, { preset: plain, steps: 20 }),
  ];
  expect(moved.map(handedness)).toEqual(still.map(handedness));
});

it('counts epochs in cases', async () => {
  const epochs = [];
  await trainOrganModel([...cases, ...cases], {
    preset,
    epochs: 2,
    onStep: ({ epoch }) => epochs.push(epoch),
  });
  expect(epochs).toEqual([1, 1, 2, 2]);
});

it('keeps labels without loss', () => {
  const compact = compactLabels(labelled.labels, 3);
  expect(labelled.labels.data.every((label, i) => labelAt(compact, i) === label)).toBe(true);
  expect(
    [1, 2].map((label) => compact.surface.filter((i) => labelled.labels.data[i] === label).length),
  ).toEqual([4096, 4096]);
});

it('moves points and queries together, also in an oblique scan', async () => {
  const moving = ballPreset({
    preprocessing: { window: { side: 0.8, axes: 'xyz' } },
    training: { distortion: 0, shift: 0.2 },
  });
  const oblique = [caseOf(drawBalls({ turn: 0.4 }))];
  const [{ positions, queries, labels }] = await previewOrganSamples(oblique, { preset: moving, steps: 1 });
  const gapsMm = Array.from(labels.keys())
    .filter((n) => labels[n] === 1)
    .map((n) => {
      const gaps = Array.from({ length: 512 }, (_, p) =>
        Math.hypot(...[0, 1, 2].map((axis) => positions[3 * p + axis] - queries[3 * n + axis])),
      );
      return 80 * Math.min(...gaps);
    });
  expect(gapsMm.length).toBeGreaterThan(50);
  expect(Math.max(...gapsMm)).toBeLessThan(balls[0].radiusMm);
});

it("enlarges the paper's window to the unit cube, and only shifts a window that does not ask for that", async () => {
  const { window } = organPresets['paper-window'].preprocessing;
  const sampleWith = async (window) => {
    const still = ballPreset({ preprocessing: { window }, training: { distortion: 0, shift: 0 } });
    return (await previewOrganSamples(cases, { preset: still, steps: 1 }))[0];
  };
  const [rescaled, shifted] = [await sampleWith(window), await sampleWith({ side: 0.8, axes: 'xyz' })];
  for (const key of ['positions', 'queries'])
    expect(
      largestDifference(
        rescaled[key],
        shifted[key].map((value) => value / 0.8),
      ),
    ).toBeLessThan(1e-6);
  const reach = ({ queries }) => Math.max(...queries.map(Math.abs));
  expect([reach(shifted), reach(rescaled)]).toEqual([expect.closeTo(0.4, 1), expect.closeTo(0.5, 1)]);
  await expect(sampleWith({ ...window, axes: 'z' })).rejects.toThrow('needs the axes xyz');
});

it('refuses a bad case by name, before the first step', async () => {
  const { scan, labels } = labelled;
  const onStep = () => expect.unreachable();
  const train = (change) =>
    trainOrganModel([...cases, caseOf({ ...labelled, ...change }, 'odd')], { preset, onStep });
  await expect(train({ labels: labelMapOn(labels, labels.data.with(9, 255)) })).rejects.toThrow(
    /^odd: label 255 is not declared/,
  );
  await expect(train({ labels: drawBalls({ turn: 0.1 }).labels })).rejects.toThrow(
    /^odd: the two grids differ/,
  );
  await expect(
    train({
      scan: volumeOn(
        scan,
        scan.data.map((value) => value + 1024),
      ),
    }),
  ).rejects.toThrow(/^odd: .*Hounsfield/);
  await expect(
    train({
      scan: volumeOn(
        scan,
        scan.data.map((_, i) => (i % 2) * 50 - 40),
      ),
    }),
  ).rejects.toThrow(/^odd: .*no contours/);
});

it('refuses options that cannot work', async () => {
  const blank = caseOf({
    ...labelled,
    labels: labelMapOn(
      labelled.labels,
      labelled.labels.data.map(() => 0),
    ),
  });
  await expect(trainOrganModel([blank], { preset })).rejects.toThrow('nothing to learn');
  await expect(trainOrganModel([])).rejects.toThrow('at least one case');
  await expect(trainOrganModel(cases, { preset: 'huge' })).rejects.toThrow(
    'default, paper, paper-64, sconet',
  );
  await expect(trainOrganModel(cases, { preset: ballPreset({ training: { rte: 1 } }) })).rejects.toThrow(
    '"rte"',
  );
  const withOptions = (change) => trainOrganModel([caseOf({ ...labelled, ...change })], { preset });
  await expect(withOptions({ ignore: 2 })).rejects.toThrow('both ignored and dim');
  await expect(withOptions({ unlabelled: ['liver'] })).rejects.toThrow('none of the organs');
  await expect(withOptions({ unlabelled: ['dim'] })).rejects.toThrow('outlines dim');
  await expect(trainOrganModel(cases, { steps: 2, epochs: 2 })).rejects.toThrow('not both');
  await expect(trainOrganModel(cases, { preset, labels: ['background', 'bright'] })).rejects.toThrow(
    'label 2',
  );
});

// Both pipelines keep the conventions of docs/api.md in the same way.
import { execFileSync } from 'node:child_process';
import * as tf from '@tensorflow/tfjs-core';
import * as aneurysm from '@tomokit/aneurysm-detection';
import { encodeModel } from '@tomokit/model-file';
import * as organs from '@tomokit/organ-segmentation';
import { useTestBackend } from '@tomokit/testing/backends';
import { measureTraining } from '@tomokit/training';
import { labelMapOn } from '@tomokit/volume';
import { beforeAll, describe, expect, it } from 'vitest';
import { vesselCase } from '../../../packages/aneurysm-detection/test/scans.js';
import { drawBalls, presetFor } from '../../../packages/organ-segmentation/test/scans.js';

beforeAll(() => useTestBackend());

const ofOrgans = (network, content = drawBalls()) => ({
  ...{ name: network, preset: presetFor(network), content, method: 'segment' },
  ...{ init: organs.initOrganModel, train: organs.trainOrganModel, preview: organs.previewOrganSamples },
  ...{ create: organs.createSegmenter, join: organs.joinOrganModels, filesOf: organs.organResultFiles },
  other: aneurysm.initAneurysmModel,
});
const ofAneurysms = {
  ...{ name: 'aneurysm', preset: 'tiny', content: vesselCase(1), method: 'detect' },
  ...{ init: aneurysm.initAneurysmModel, train: aneurysm.trainAneurysmModel },
  ...{ preview: aneurysm.previewAneurysmPatches, create: aneurysm.createDetector },
  ...{ join: aneurysm.joinAneurysmModels, filesOf: aneurysm.aneurysmResultFiles },
  other: organs.initOrganModel,
};

/** Runs `work` whole, and then aborts it before it starts, and at each stage's first and last report. */
async function expectCancellable(work) {
  const tensors = tf.memory().numTensors;
  const reports = [];
  await work({ onProgress: (progress) => reports.push(progress) });
  const starts = [...reports.keys()].filter((i) => reports[i].stage !== reports[i - 1]?.stage);
  const ends = [...starts.slice(1), reports.length].map((next) => next - 1);
  for (const [i, start] of starts.entries()) {
    const counts = reports.slice(start, ends[i] + 1).map(({ done }) => done);
    const { stage, total } = reports[ends[i]];
    expect([stage, ...counts]).toEqual([stage, ...counts.slice(0, -1).sort((a, b) => a - b), total]);
  }
  for (const at of [-1, ...new Set([...starts, ...ends])]) {
    const [stop, reason] = [new AbortController(), new Error('stop')];
    let seen = 0;
    if (at < 0) stop.abort(reason);
    const onProgress = () => seen++ === at && stop.abort(reason);
    await expect(work({ signal: stop.signal, onProgress }), reports[at]?.stage).rejects.toBe(reason);
  }
  expect(tf.memory().numTensors).toBe(tensors);
}

describe.each([ofAneurysms, ...['implicit-unet', 'sconet', 'unet-3d'].map((network) => ofOrgans(network))])(
  '$name',
  ({ preset, content, init, train, preview, create, method }) => {
    const cases = [{ name: 'a', load: () => content }];

    it('reports and cancels training and its preview', async () => {
      await expectCancellable((task) => train(cases, { preset, steps: 2, ...task }));
      await expectCancellable((task) => preview(cases, { preset, count: 2, ...task }));
    });

    it('reports and cancels prediction', () =>
      expectCancellable(async (task) => {
        using predictor = create(init({ preset }));
        return await predictor[method](content.scan, task);
      }));
  },
);

describe.each([ofAneurysms, ofOrgans('implicit-unet')])('$name', (pipeline) => {
  const { preset, content, init, train, preview, create, method, join, filesOf, other } = pipeline;
  const { scan } = content;
  const casesOf = (loaded) => [{ name: 'a', load: () => loaded }];
  const cases = casesOf(content);
  const labels = labelMapOn(scan, new Uint8Array(scan.data.length));

  it('gives the same step reports and previews', async () => {
    const reports = [];
    await train(cases, { preset, steps: 1, onStep: (report) => void reports.push(report) });
    expect(reports).toMatchObject([{ step: 1, steps: 1, epoch: 1 }]);
    expect(await preview(cases, { preset, steps: 9, count: 2 })).toMatchObject(
      Array(2).fill({ caseName: 'a' }),
    );
  });

  it('measures a training, unless it is cancelled', async () => {
    const start = (hooks) => train(cases, { preset, steps: 3, ...hooks });
    expect(await measureTraining(start)).toMatchObject({ steps: 3, measuredSteps: 3 });
    const stop = new AbortController();
    const measuring = measureTraining(start, { signal: stop.signal, onProgress: () => stop.abort('stop') });
    await expect(measuring).rejects.toBe('stop');
  });

  it('names the cause of each mistaken call', async () => {
    const model = init({ preset });
    using predictor = create(model);
    const disposed = create(model);
    disposed.dispose();
    expect((await predictor[method](scan)).findings.at(-1).code).toBe('untrained-model');
    const mistakes = [
      ['await it', () => create(Promise.resolve(model))],
      ['readModel', () => create('model.safetensors')],
      ['decodeModel', () => create(encodeModel(model))],
      ['task', () => create(other({ preset: 'tiny' }))],
      ['await it', () => predictor[method](Promise.resolve(scan))],
      ['readVolume', () => predictor[method]('scan.nii.gz')],
      ['is a label map', () => predictor[method](labels)],
      ['the options', () => predictor[method](scan, 0.5)],
      [/threshold|spacing/, () => predictor[method](scan, { threshold: 50, spacingMm: -1 })],
      [/the mask|seed/, () => predictor[method](scan, { mask: Promise.resolve(labels), seed: NaN })],
      ['disposed', () => disposed[method](scan)],
      ['await it', () => filesOf(Promise.resolve())],
      ['await it', () => train(Promise.resolve(cases))],
      ['a data set', () => train({ cases })],
      ['at least one', () => train([])],
      ['{ name, load }', () => train([content])],
      ['the options', () => train(cases, 'tiny')],
      ['what load gives', () => train(casesOf(undefined), { preset })],
      ['await it', () => train(casesOf({ ...content, scan: Promise.resolve(scan) }), { preset })],
      ['is a label map', () => train(casesOf({ ...content, scan: labels }), { preset })],
      ['is undefined', () => train(casesOf({ scan }), { preset })],
      ['readModel', () => train(cases, { from: 'model.safetensors' })],
      ['task', () => train(cases, { from: other({ preset: 'tiny' }) })],
      ['steps', () => train(cases, { steps: 0.5 })],
      ['seed', () => train(cases, { seed: '1' })],
      ['openDiskCache', () => train(cases, { cache: 'folder' })],
      ['openDiskCheckpoints', () => train(cases, { checkpoints: 'run' })],
      ['count', () => preview(cases, { count: Infinity })],
      ['choose from', () => init({ preset: 'huge' })],
      ['the options', () => init('tiny')],
      ['an array', () => join(model)],
    ];
    for (const [cause, call] of mistakes) {
      const error = await (async () => call())().catch((thrown) => thrown);
      expect.soft(String(error), String(call)).toMatch(/^TomokitError/);
      expect.soft(String(error), String(call)).toMatch(cause);
    }
  });
});

it('says so when no backend has been chosen', () => {
  const program = `
    import { createDetector, initAneurysmModel } from '@tomokit/aneurysm-detection';
    import { trainOrganModel } from '@tomokit/organ-segmentation';
    const calls = [async () => createDetector(initAneurysmModel()), () => trainOrganModel([{ load() {} }])];
    for (const call of calls) await call().catch(({ code }) => console.log(code));`;
  const options = { cwd: import.meta.dirname, encoding: 'utf8' };
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], options)).toBe(
    'backend\nbackend\n',
  );
});

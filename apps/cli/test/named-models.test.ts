import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { initAneurysmModel } from '@tomokit/aneurysm-detection';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { modelPath } from '@tomokit/models/node';
import { initOrganModel } from '@tomokit/organ-segmentation';
import { scratchFolder } from '@tomokit/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';

const oneThread = ['--backend=simd', '--threads=1'];
const failure = (status, text) => ({ status, stderr: expect.stringContaining(text) });

async function succeed(...words) {
  const { status, stdout, stderr } = await tomokit(...words);
  expect(status, stderr).toBe(0);
  return stdout;
}

const card = {
  name: 'theirs',
  description: '<script>alert(1)</script>\x1b[2J',
  intendedUse: 'Not validated on patients.',
  licence: 'CC BY-SA 4.0',
  data: [{ name: 'Heads', use: 'training', credit: 'Doe and Roe', terms: 'CC BY 4.0' }],
  results: [{ test: 'Their test', result: '0.987' }],
};

async function cohortWithModel(task) {
  const cohort = await smallCohort(task);
  const init = task === 'aneurysm' ? initAneurysmModel : initOrganModel;
  const { metadata, weights } = init({ preset: 'tiny' });
  const model = { metadata: { ...metadata, card: { ...metadata.card, ...card } }, weights };
  writeFileSync(cohort.at('model'), encodeModel(model));
  return cohort;
}

it('takes a name for a model, unless a file has it', async () => {
  const earlier = process.cwd();
  process.chdir(scratchFolder());
  onTestFinished(() => process.chdir(earlier));
  mkdirSync('organs-starter');
  expect(await succeed('model', 'info', 'organs-starter')).toMatch(/^task +organs$/m);
  copyFileSync(modelPath('organs-starter'), 'aneurysm-starter');
  expect(await tomokit('model', 'info', 'aneurysm-starter')).toMatchObject({
    stdout: expect.stringMatching(/^task +organs$/m),
    stderr: expect.stringContaining('using the file'),
  });
  expect(await tomokit('model', 'info', 'organ-starter')).toMatchObject(failure(2, 'organs-starter'));
  expect(await tomokit('detect', 'a.nii', '--out=o')).toMatchObject(failure(2, 'tomokit model list'));
  expect(await tomokit('detect', 'a.nii', '--out=o', '--model=organs-starter', ...oneThread)).toMatchObject(
    failure(2, "error: organs-starter: this model's task is organs"),
  );
});

it('says how to fetch a model, and checks a copy of it', async () => {
  vi.stubEnv('TOMOKIT_CACHE', scratchFolder());
  onTestFinished(() => vi.unstubAllEnvs());
  const name = 'sconet-abdomenct1k';
  expect(await succeed('model', 'list')).toMatch(/^sconet-abdomenct1k +not fetched/m);
  expect(await tomokit('model', 'info', name)).toMatchObject(failure(1, `tomokit model fetch ${name}`));
  expect(await tomokit('model', 'fetch', name, '--file', import.meta.filename)).toMatchObject(
    failure(1, 'not the published checkpoint'),
  );
});

it("shows a model's card as text, in model info and in reports", async () => {
  const { at, json } = await cohortWithModel('aneurysm');
  const info = await succeed('model', 'info', at('model'));
  await succeed('detect', at('manifest.csv'), '--model', at('model'), '--out', at('pred'), ...oneThread);
  const scoring = [
    '--truth',
    at('manifest.csv'),
    '--pred',
    at('pred'),
    '--out',
    at('scores'),
    '--pictures=0',
  ];
  expect(await succeed('evaluate', 'aneurysm', ...scoring)).toContain(card.intendedUse);
  await succeed('compare', at('scores'), at('scores'), '--out', at('versus'));
  const pages = ['scores', 'versus'].map((folder) => readFileSync(at(folder, 'report.html'), 'utf8'));
  const { sha256 } = JSON.parse(await succeed('model', 'info', at('model'), '--json'));
  for (const text of [info, ...pages]) {
    for (const part of [
      'Credit: Doe and Roe. Terms: CC BY 4.0',
      'Their test: 0.987',
      card.intendedUse,
      sha256,
    ])
      expect(text).toContain(part);
    expect(text).not.toContain('\x1b');
  }
  expect(pages.join()).not.toContain('<script');
  expect(json('scores/summary.json').models).toMatchObject([{ sha256, card: { data: card.data } }]);
});

function expectInherited(path) {
  const tuned = decodeModel(readFileSync(path)).metadata.card;
  expect(tuned).toMatchObject({ basedOn: 'theirs', licence: card.licence, data: card.data });
  for (const key of ['name', 'description', 'results']) expect(tuned).not.toHaveProperty(key);
}

it('keeps credit and licence in a fine-tuned model, and will not cross-validate on its own scans', async () => {
  const { at } = await cohortWithModel('organs');
  const common = ['organs', at('manifest.csv'), '--steps=1', ...oneThread];
  await succeed('train', ...common, '--only=p1', '--from', at('model'), '--out', at('run'));
  expectInherited(at('run/model.safetensors'));
  expect(
    await tomokit(
      'crossval',
      ...common,
      '--folds=2',
      '--from',
      at('run/model.safetensors'),
      '--out',
      at('cv'),
    ),
  ).toMatchObject(failure(1, 'the starting model was trained on p1'));
  expect(existsSync(at('cv/fold1'))).toBe(false);
});

it('cross-validates from a model, and only from that one', async () => {
  const { at } = await cohortWithModel('aneurysm');
  const words = ['crossval', 'aneurysm', at('manifest.csv'), '--out', at('cv'), '--folds=2', '--steps=1'];
  await succeed(...words, '--max-false-positives=1000', '--from', at('model'), ...oneThread);
  expectInherited(at('cv/model.safetensors'));
  expect(readFileSync(at('cv/report.html'), 'utf8').match(/Doe and Roe/g)).toHaveLength(1);
  expect(await tomokit(...words, '--from=aneurysm-starter')).toMatchObject(failure(2, 'from differs'));
});

it("removes the aneurysms' table when organs are scored into its folder", async () => {
  const out = scratchFolder();
  for (const task of ['aneurysm', 'organs']) {
    const { at } = await smallCohort(task);
    mkdirSync(at('pred/p0'), { recursive: true });
    writeFileSync(at('pred/p0/result.txt'), '');
    if (task === 'organs') copyFileSync(at('organ0.nii.gz'), at('pred/p0/labels.nii.gz'));
    await tomokit('evaluate', task, '--truth', at('manifest.csv'), '--pred', at('pred'), '--out', out);
    expect(existsSync(`${out}/lesions.csv`)).toBe(task === 'aneurysm');
  }
});

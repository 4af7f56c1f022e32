import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useBackend } from '@tomokit/backends';
import { formatManifest, parseManifest } from '@tomokit/datasets';
import { scanHash } from '@tomokit/datasets/node';
import { decodeModel } from '@tomokit/model-file';
import { tableText } from '@tomokit/report/internal';
import { ablate, train } from '@tomokit/runs/node';
import { dataPath, describeWithData, scratchFolder } from '@tomokit/testing';
import { createRandom, drawNormal, labelMapOn, scalingAffine, volumeOn } from '@tomokit/volume';
import { readLabelMap, readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

const grid = { size: [16, 12, 8], affine: scalingAffine([1, 1, 2]) };
const quick = ['--backend', 'simd', '--threads', 1];
const metadataOf = (run) => decodeModel(readFileSync(join(run, 'model.safetensors'))).metadata;

async function succeed(...words) {
  const { status, stdout, stderr } = await tomokit(...words);
  expect(status, stderr).toBe(0);
  return stdout + stderr;
}

/** A box that only the second channel shows, within a rim of zeros. `leftOf` places it in each case. */
async function writeCohort(leftOf) {
  const folder = scratchFolder();
  const rows = [];
  for (const n of [0, 1, 2, 3]) {
    const random = createRandom(n);
    const data = Uint8Array.from(
      { length: 1536 },
      (_, i) => +(i % 16 >= leftOf(n) && i % 16 < leftOf(n) + 4 && (i >> 4) % 12 > 3),
    );
    const channel = (gain) =>
      volumeOn(
        grid,
        Float32Array.from(data, (label, i) => (i % 16 < 2 ? 0 : gain * label + drawNormal(random))),
      );
    const files = { t1: channel(0), pet: channel(8), label: labelMapOn(grid, data) };
    for (const [name, volume] of Object.entries(files))
      await writeVolume(join(folder, `${name}${n}.nii`), volume);
    rows.push(`c${n},t1${n}.nii,pet${n}.nii,label${n}.nii,1=lesion`);
  }
  const at = (name) => join(folder, name);
  writeFileSync(at('manifest.csv'), ['case,Image T1,image_pet,label,label_names', ...rows].join('\n'));
  writeFileSync(at('swapped.csv'), 'case,image_PET,image_T1\nc0,pet0.nii,t10.nii');
  return { folder, at };
}

it('plans, cross-validates and segments a cohort whose lesion shows in its second channel', async () => {
  const { folder, at } = await writeCohort((n) => [3, 11, 4, 10][n]);
  expect((await tomokit('train', 'organs', folder, '--out', at('no'))).stderr).toContain('channels T1, PET');
  expect(await succeed('check', folder)).toContain('Mirroring: left-right');
  await succeed('preview', 'segmentation', folder, '--out', folder, '--count', 1, ...quick);
  expect(readFileSync(at('preview-segmentation.html'), 'utf8')).toMatch(/c\d: PET/);

  const study = [
    'crossval',
    'segmentation',
    folder,
    '--folds',
    2,
    '--steps',
    30,
    '--out',
    at('study'),
    ...quick,
  ];
  expect((await succeed(...study)).match(/Patches: 2 of/g)).toHaveLength(1);
  expect(metadataOf(at('study')).members).toBe(2);
  await succeed(
    'segment',
    at('swapped.csv'),
    '--model',
    at('study/model.safetensors'),
    '--out',
    at('found'),
    ...quick,
  );
  const [found, truth] = await Promise.all(
    ['found/c0/labels.nii.gz', 'label0.nii'].map((name) => readLabelMap(at(name))),
  );
  expect(found.data.filter((label, i) => label !== truth.data[i]).length).toBeLessThan(25);

  const { cases } = parseManifest(readFileSync(at('manifest.csv'), 'utf8'));
  expect(parseManifest(formatManifest(cases)).cases).toEqual(cases);

  const scans = cases.flatMap(({ channelFiles }) => channelFiles.map((name) => readVolume(at(name))));
  const hashes = (await Promise.all(scans)).map(scanHash);
  expect(metadataOf(at('study')).card.trainingScans).toEqual(hashes.sort());
  const tuned = [
    ...study.with(study.indexOf(at('study')), at('tuned')),
    '--from',
    at('study/model.safetensors'),
  ];
  expect((await tomokit(...tuned)).stderr).toContain('the starting model was trained on');
  await writeVolume(
    at('pet1.nii'),
    volumeOn(
      grid,
      Float32Array.from({ length: 1536 }, (_, i) => i),
    ),
  );
  expect((await tomokit(...study)).stderr).toContain('c1.channels');
});

it("gives an ablation's variant its own settings, and its costs", { tags: 'long' }, async () => {
  const { folder, at } = await writeCohort(() => 3);
  await useBackend('simd', { threads: 1 });
  const shared =
    'preprocessing: { patchVoxels: [8, 8, 4] }\ntraining: { rate: 0.5, weightDecay: 0.1 }\nvariants:\n';
  const options = { config: at('own.yaml'), variants: ['default'], steps: 1, out: at('study') };
  function ablateWith(own) {
    writeFileSync(options.config, shared + own);
    return ablate('segmentation', folder, options);
  }
  await expect(ablateWith('  other: {}')).rejects.toThrow(/line 3: variants .* from default, nnunet/);
  await expect(ablateWith('  default: { training: { rate: -1 } }')).rejects.toThrow('line 4: training.rate');
  const { tables } = await ablateWith(
    '  default: { training: { rate: 0.25 } }\n  nnunet: { training: { weightDecay: 0 } }',
  );
  const { metadata, weights } = decodeModel(readFileSync(at('study/default-seed0/run/model.safetensors')));
  expect(metadata.card.training).toMatchObject({ rate: 0.25, weightDecay: 0.1 });
  const [headings, row] = tableText(tables[0]);
  const parameters = Object.values(weights).reduce((sum, { data }) => sum + data.length, 0);
  expect(Number(row[headings.indexOf('Parameters (M)')])).toBeCloseTo(parameters / 1e6, 2);
});

it('refuses a second channel for an organ model, and reports a blank channel once', async () => {
  const { folder, at } = await writeCohort(() => 3);
  const manifest = readFileSync(at('manifest.csv'), 'utf8');
  writeFileSync(at('ct.csv'), manifest.replace('Image T1', 'image_ct'));
  await succeed('model', 'init', 'organs', '--preset', 'tiny', '--out', at('organs.safetensors'));
  const tuning = ['--from', at('organs.safetensors'), '--out', at('run'), ...quick];
  const { stderr } = await tomokit('train', 'segmentation', at('ct.csv'), ...tuning);
  expect(stderr).toContain('takes one channel, and the cases have CT, PET');

  writeFileSync(at('manifest.csv'), manifest.replace('pet3.nii', ''));
  expect((await tomokit('check', folder)).stdout).toMatch(/image_pet is blank.*Found 1 error /s);
});

it(
  'fixes the steps of --minutes at the start, and does not mirror what keeps to a side',
  { tags: 'long' },
  async () => {
    const { folder, at } = await writeCohort(() => 3);
    writeFileSync(at('patch.yaml'), 'preprocessing: { patchVoxels: [8, 8, 4] }');
    const printed = await succeed('model', 'config', 'segmentation', '--dataset', folder, '--json');
    expect(JSON.parse(printed).training.augmentation.mirror).toEqual({ axes: 'yz' });

    const stop = new AbortController();
    const onProgress = ({ stage, done }) => stage === 'training' && done === 1 && stop.abort();
    await succeed('preview', 'segmentation', folder, '--out', folder, '--count', 1, ...quick);
    const options = { minutes: 0.02, config: at('patch.yaml'), out: at('run') };
    await expect(
      train('segmentation', folder, { ...options, signal: stop.signal, onProgress }),
    ).rejects.toThrow();
    const { training, architecture } = JSON.parse(readFileSync(at('run/run.json'), 'utf8')).settings;
    expect(architecture.pools).toEqual([[1, 2, 2]]);
    expect((await train('segmentation', folder, options)).steps).toBe(training.duration);
    await expect(train('segmentation', folder, { ...options, minutes: 1 })).rejects.toThrow(
      'minutes was 0.02',
    );
  },
);

describeWithData("nnU-Net's data sets and models", () => {
  const golden = (path) => dataPath('golden/nnunet', path);

  it('starts from a model of regions as that model itself labels', async () => {
    const at = (
      (folder) => (name) =>
        join(folder, name)
    )(scratchFolder());
    writeFileSync(at('still.yaml'), 'training: { rate: 1e-30 }');
    const from = ['--from', golden('models/Dataset902_Lesion'), '--config', at('still.yaml')];
    await succeed(
      'train',
      'segmentation',
      golden('planner/Dataset902_Lesion'),
      ...from,
      '--steps',
      1,
      '--out',
      at('run'),
      ...quick,
    );
    expect(metadataOf(at('run')).preprocessing.regions).toEqual({
      whole: [1, 2, 3],
      core: [2, 3],
      centre: [3],
    });
    const scans = [0, 1].map((i) => golden(`cases/regions/input_000${i}.nii.gz`));
    await succeed(
      'segment',
      ...scans,
      '--model',
      at('run/model.safetensors'),
      '--out',
      at('found'),
      ...quick,
    );
    const [ours, theirs] = await Promise.all(
      [at('found/input/labels.nii.gz'), golden('cases/regions/labels.nii.gz')].map((path) =>
        readLabelMap(path),
      ),
    );
    const differing = ours.data.filter((label, i) => label !== theirs.data[i]).length;
    expect(differing / theirs.data.filter(Boolean).length).toBeLessThan(0.15);
  });
});

import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDataset, segmentationCases } from '@tomokit/datasets/node';
import { dataPath, describeWithData, scratchFolder } from '@tomokit/testing';
import { cropVolume } from '@tomokit/volume';
import { readLabelMap, readVolume, writeVolume } from '@tomokit/volume-io/node';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { writeNnunetFolder } from '../../benchmark/src/nnunet-folder.js';
import { tomokit } from './run-tomokit.js';

const golden = (...parts) => dataPath('golden/nnunet', ...parts);
const read = (path) => readFileSync(path, 'utf8');
const home = process.cwd();

beforeEach(() => {
  process.chdir(scratchFolder());
  for (const variable of ['TOTALSEG_WEIGHTS_PATH', 'TOTALSEG_HOME_DIR', 'TOMOKIT_CACHE'])
    vi.stubEnv(variable, join(process.cwd(), 'weights'));
});
afterEach(() => (process.chdir(home), vi.unstubAllEnvs()));

async function succeed(line, ...more) {
  const { status, stdout, stderr } = await tomokit(...line.split(' '), ...more);
  expect(status, `${line}\n${stderr}`).toBe(0);
  return stdout + stderr;
}
const failure = async (line, ...more) => (await tomokit(...line.split(' '), ...more)).stderr;

it('shows a licence and citation before anything is fetched', async () => {
  expect(await succeed('model info totalsegmentator-aneurysm')).toMatch(
    /Indrakanti[^]*CC BY-NC 4.0: non-commercial[^]*not fetched/,
  );
  writeFileSync('a.nii', '');
  expect(await failure('detect a.nii --model totalsegmentator-aneurysm --out out')).toContain(
    'tomokit model fetch totalsegmentator-aneurysm',
  );
  expect(await failure('segment a.nii --model organs-starter --folds 0 --out out')).toContain(
    "--folds is for an nnU-Net's model",
  );
});

it('says what to change in a command that is typed as for nnU-Net', async () => {
  expect(await failure('segment a.nii --model m --folds 0 1 --out out')).toContain('as in --folds 0,1');
  expect(await failure('segment a.nii --model m --structures liver spleen --out out')).toContain(
    'liver,spleen',
  );
  writeFileSync('checkpoint_final.pth', '');
  expect(await failure('segment a.nii --model checkpoint_final.pth --out out')).toContain(
    'the folder that holds',
  );
});

describeWithData('nnU-Net on the command line', () => {
  const lesion = golden('models/Dataset902_Lesion');

  it('takes channels and regions, is imported, and is scored', async () => {
    const inputs = [0, 1].map((channel) => golden(`cases/regions/input_000${channel}.nii.gz`));
    await succeed('model import --no-mirror --axes RAS --out lesion.safetensors', lesion);
    expect(
      await succeed('segment --probabilities --no-mirror --out folder --model', lesion, ...inputs),
    ).toContain('stored as RAS');
    expect(await succeed('segment --out file --model lesion.safetensors', ...inputs)).not.toContain(
      'warning',
    );
    expect(readFileSync('file/input/labels.nii.gz').equals(readFileSync('folder/input/labels.nii.gz'))).toBe(
      true,
    );
    expect(await failure('segment --out half --model lesion.safetensors', inputs[0])).toContain(
      'channel 1 (T2) is missing',
    );
    expect(await failure('detect --out found --model lesion.safetensors', ...inputs)).toContain('3 labels');

    expect(JSON.parse(read('folder/input/probabilities.json')).volumes).toEqual(['whole', 'core', 'centre']);
    const [labels, centre] = [
      await readLabelMap('file/input/labels.nii.gz'),
      await readVolume('folder/input/probabilities.nii.gz', { volume: 2 }),
    ];
    expect(labels.data.every((label, i) => (label === 3) === centre.data[i] > 0.5)).toBe(true);

    cpSync(golden('planner/Dataset902_Lesion/dataset.json'), 'truth/dataset.json');
    for (const [i, input] of inputs.entries()) cpSync(input, `truth/imagesTr/input_000${i}.nii.gz`);
    cpSync(golden('cases/regions/labels.nii.gz'), 'truth/labelsTr/input.nii.gz');
    await succeed('evaluate organs --truth truth --pred file --out report --pictures 0');
    const [{ score }] = JSON.parse(read('report/scores.json')).cases;
    expect(score.map(({ organ, dice }) => [organ, dice > 0.8])).toEqual(
      ['whole', 'core', 'centre'].map((name) => [name, true]),
    );
  });

  it('measures and keeps regions whole, and makes up no label for a gap', async () => {
    cpSync(lesion, 'model', { recursive: true });
    const path = join('model', readdirSync('model')[0], 'dataset.json');
    const labels = { background: 0, whole: [1, 2, 4], core: [1, 4], centre: 4 };
    const dataset = { ...JSON.parse(read(path)), labels, regions_class_order: [2, 1, 4] };
    rmSync(path);
    writeFileSync(path, JSON.stringify(dataset));
    const inputs = [0, 1].map((channel) => golden(`cases/regions/input_000${channel}.nii.gz`));
    const rowsWith = async (more) => {
      await succeed(`segment --model model --no-mirror --out out ${more}`, ...inputs);
      return read('out/input/volumes.csv')
        .trim()
        .split(/\r?\n/)
        .slice(1)
        .map((row) => row.split(','));
    };
    const rows = await rowsWith('--seg-nrrd');
    const [{ data }, scan] = [await readLabelMap('out/input/labels.nii.gz'), await readVolume(inputs[0])];
    expect(rows.map(([, name]) => name)).toEqual(['whole', 'core', 'centre']);
    for (const [, name, voxels, , , mean] of rows) {
      const values = [...scan.data].filter((_, i) => [labels[name]].flat().includes(data[i]));
      expect(+voxels).toBe(values.length);
      expect(+mean).toBeCloseTo(values.reduce((sum, value) => sum + value) / values.length, 3);
    }
    expect(JSON.parse(read('out/input/labels.json'))).toEqual({ labels });
    expect(await segmentationCases(await readDataset('out'))).toMatchObject({
      channels: ['T1', 'T2'],
      regions: { whole: [1, 2, 3], core: [1, 3] },
    });
    expect(await rowsWith('--structures core')).toEqual(rows.slice(1));
  });

  it("takes a cascade's first stage from a file, for one scan", async () => {
    const [model, previous] = [golden('models/Dataset901_Abdomen'), golden('cases/lowres/labels.nii.gz')];
    const line = 'segment --configuration 3d_cascade_fullres --out out --previous-stage';
    const words = [previous, '--model', model, golden('cases/cascade/input_0000.nii.gz')];
    expect(await failure(line, ...words, golden('cases/ct/input_0000.nii.gz'))).toContain('for one scan');
    await succeed(line, ...words);
    const expected = await readLabelMap(golden('cases/cascade/labels_fp32.nii.gz'));
    const { data } = await readLabelMap('out/input/labels.nii.gz');
    expect(data.filter((label, i) => label !== expected.data[i]).length / data.length).toBeLessThan(0.0005);
  });

  it('has labels past 255', async () => {
    const structures = Array.from({ length: 299 }, (_, i) => `part${i + 1}`);
    const shape = { features: [8, 8], patch: [8, 8, 8], spacingMm: [20, 20, 20], folds: 1, epochs: 1 };
    await writeNnunetFolder('many', { ...shape, structures, trainer: 'nnUNetTrainerNoMirroring' }, 1);
    await succeed('segment --model many --out out', golden('cases/ct-small/input_0000.nii.gz'));
    const { data } = await readLabelMap('out/input/labels.nii.gz');
    const last = Math.max(...new Set(data));
    expect(last).toBeGreaterThan(255);
    const voxels = data.filter((label) => label === last).length;
    expect(read('out/input/volumes.csv')).toContain(`\n${last},part${last},${voxels},`);
  });

  it('labels a single slice with a 2D model, as it does that slice of a scan', async () => {
    const slice = { start: [0, 0, 3], size: [50, 40, 1] };
    await writeVolume('slice.nii', cropVolume(await readVolume(golden('cases/2d/input_0000.nii.gz')), slice));
    await succeed(
      'segment slice.nii --configuration 2d --out out --model',
      golden('models/Dataset901_Abdomen'),
    );
    const expected = cropVolume(await readLabelMap(golden('cases/2d/labels_fp32.nii.gz')), slice);
    expect((await readLabelMap('out/slice/labels.nii.gz')).data).toEqual(expected.data);
  });

  it('detects with a model of one label, whose detections are the parts of its labels', async () => {
    const shape = {
      features: [4, 4],
      patch: [16, 16, 16],
      spacingMm: [9, 9, 9],
      structures: ['spot'],
      trainer: 'nnUNetTrainerNoMirroring',
      folds: 2,
      epochs: 1,
    };
    await writeNnunetFolder('spots', shape, 1);
    const scan = golden('cases/ct-small/input_0000.nii.gz');
    const [{ detections }] = JSON.parse(
      await succeed('detect --model spots --out found --json', scan).then((text) =>
        text.slice(0, text.lastIndexOf('}') + 1),
      ),
    ).cases;
    await succeed('segment --model spots --out labelled', scan);
    const { data } = await readLabelMap('labelled/input/labels.nii.gz');
    const volumeMm3 = detections.reduce((sum, { sizeMm }) => sum + (Math.PI * sizeMm ** 3) / 6, 0);
    expect(volumeMm3).toBeGreaterThan(0);
    expect(volumeMm3 / (4.5 * 5 * 6)).toBeCloseTo(data.filter(Boolean).length, 0);
  });

  it("runs the manual's way from no labels to a small model, and calls the labels model-labelled", async () => {
    cpSync(
      golden('models/Dataset904_Organs6mm'),
      'weights/Dataset291_TotalSegmentator_part1_organs_1559subj',
      { recursive: true },
    );
    mkdirSync('scans');
    for (const [i, name] of ['a', 'b', 'wrong'].entries())
      cpSync(golden(`planner/Dataset901_Abdomen/imagesTr/case${i}_0000.nii.gz`), `scans/${name}.nii.gz`);
    cpSync('scans/wrong.nii.gz', 'ct.nii.gz');
    const page = read(join(home, 'docs/nnunet.md'));
    const [label, , train, use] = page.split('## From no labels')[1].match(/(?<=^tomokit ).*/gm);

    await succeed(label);
    rmSync('labelled/wrong', { recursive: true });
    const corrected = await readLabelMap('labelled/b/labels.nii.gz');
    await writeVolume('labelled/b/labels.nii.gz', { ...corrected, data: corrected.data.fill(0, 0, 2000) });
    expect(await succeed(`${train} --preset tiny --steps 2`)).toContain(
      '2 references are model-labelled, by totalsegmentator, and 1 of them edited since',
    );
    await succeed(use);
    expect(read('quick/ct/volumes.csv')).toMatch(/spleen[^]*liver/);

    writeFileSync('test.csv', 'case,image,label\nct,ct.nii.gz,taught/ct/labels.nii.gz\n');
    await succeed(label.replace('scans', 'ct.nii.gz').replace('labelled', 'taught'));
    await succeed('evaluate organs --truth test.csv --pred quick --out report --pictures 0');
    expect(read('report/report.html')).toMatch(
      /1 reference is model-labelled[^]*2 of 2 training cases are model-labelled/,
    );

    cpSync('ct.nii.gz', 'scans/a.nii.gz');
    expect(await failure('train organs labelled --preset tiny --out other')).toContain(
      'the scan of a has changed',
    );
  });
});

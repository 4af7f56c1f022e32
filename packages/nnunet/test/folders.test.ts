import { cpSync, readFileSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { describeWithData, scratchFolder } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { createVolume, reorientLike, toClosestRas, volumeOn } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import { zipSync } from 'fflate';
import { beforeAll, expect, it } from 'vitest';
import { parseDataset } from '../src/folder/dataset.js';
import { importNnunet, openNnunet } from '../src/index.js';
import { readNnunet } from '../src/node.js';
import { nonzeroMask } from '@tomokit/transforms/internal';
import { abdomen, differingShare, edited, golden, labelWith, organs6mm } from './golden.js';

beforeAll(() => useTestBackend());

it('reads labels and regions in the order of the file', () => {
  const labelsOf = (labels, rest = '') =>
    parseDataset(`{"modality": {"0": "CT"}, "x": NaN, "labels": {"background": 0, ${labels}}${rest}}`);
  expect(labelsOf('"b": "2", "a": [1], "ignore": 3')).toMatchObject({
    labels: ['background', 'a', 'b'],
    paints: false,
  });
  const { regions, ...rest } = labelsOf('"all": [1, 2], "2": 2', ', "regions_class_order": [1, 2]');
  expect(rest).toMatchObject({ labels: ['background', 'all', '2'], outputs: [1, 2], paints: true });
  expect(regions.all).toEqual([1, 2]);
  expect(() => labelsOf('"a": 2')).toThrow('without a gap');
  expect(() => labelsOf('"a": [1, 2]')).toThrow('regions_class_order');
});

it('fills a hole that is open only at a corner', () => {
  const affine = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
  const centreOf = (gap) =>
    nonzeroMask([
      createVolume(
        new Int16Array(27).map((_, i) => +(i !== 13 && i !== gap)),
        { size: [3, 3, 3], affine, space: 'RAS' },
      ),
    ]).data[13];
  expect([0, 1, 4, 10, 12, 14, 16, 22].map(centreOf)).toEqual([1, 1, 0, 0, 0, 0, 0, 0]);
});

describeWithData('model folders', () => {
  const quick = { folds: [0], mirror: false };
  const small = () => readVolume(golden('cases/ct-small/input_0000.nii.gz'));
  const filesOf = (root) =>
    readdirSync(root, { recursive: true }).flatMap((name) =>
      statSync(join(root, name)).isFile()
        ? [[name.replaceAll('\\', '/'), readFileSync(join(root, name))]]
        : [],
    );

  it('are the same as a path, dropped files, a zip and an imported file', async () => {
    const [scan, model, files] = [await small(), await readNnunet(organs6mm), filesOf(organs6mm)];
    const zip = join(scratchFolder(), 'model.zip');
    writeFileSync(zip, zipSync(Object.fromEntries(files), { level: 1 }));
    const { labels } = await labelWith(model, scan);
    for (const other of [
      await readNnunet(zip),
      await openNnunet(files.map(([name, bytes]) => new File([bytes], `dropped/${name}`))),
      decodeModel(encodeModel(await importNnunet(model))),
    ]) {
      expect(other.metadata).toEqual(model.metadata);
      expect(differingShare((await labelWith(other, scan)).labels, labels)).toBe(0);
    }
  });

  it('are chosen among, and never guessed', async () => {
    const all = dirname(abdomen('2d'));
    await expect(readNnunet(all)).rejects.toThrow(/several models.*__2d, .*cascade/);
    const stagesOf = async (...given) =>
      (await readNnunet(...given)).metadata.preprocessing.stages.map(({ name, folds }) => [name, ...folds]);
    expect(await stagesOf(all, { configuration: '3d_fullres' })).toEqual([['3d_fullres', '0', '1']]);
    await expect(readNnunet(abdomen('2d'), { folds: [1] })).rejects.toThrow('no fold "1": choose from 0');
    await expect(readNnunet(edited(abdomen('3d_cascade_fullres'), 'plans.json', () => {}))).rejects.toThrow(
      'ends with __3d_lowres',
    );

    const copy = edited(abdomen('3d_fullres'), 'plans.json', () => {});
    cpSync(join(copy, 'fold_0'), join(copy, 'fold_all'), { recursive: true });
    renameSync(join(copy, 'fold_1/checkpoint_final.pth'), join(copy, 'fold_1/checkpoint_best.pth'));
    expect(await stagesOf(copy)).toEqual([['3d_fullres', '0']]);
    expect(await stagesOf(copy, { folds: ['all'] })).toEqual([['3d_fullres', 'all']]);
    expect(await stagesOf(copy, { checkpoint: 'checkpoint_best.pth' })).toEqual([['3d_fullres', '1']]);
  });

  it.each([
    ['Tiff3DIO', (plans) => (plans.image_reader_writer = 'Tiff3DIO')],
    ['Primus', (_, own) => (own.architecture.network_class_name = 'primus.Primus')],
    ['mine.PlainConvUNet', (_, own) => (own.architecture.network_class_name = 'mine.PlainConvUNet')],
    ['GroupNorm', (_, own) => (own.architecture.arch_kwargs.norm_op = 'torch.nn.GroupNorm')],
    ['BatchNorm', (_, own) => (own.architecture.arch_kwargs.norm_op = 'torch.nn.BatchNorm2d')],
    ['GELU', (_, own) => (own.architecture.arch_kwargs.nonlin = 'torch.nn.GELU')],
    ['nonlin_first', (_, own) => (own.architecture.arch_kwargs.nonlin_first = true)],
    ['resample_torch_fornnunet', (_, own) => (own.resampling_fn_data = 'resample_torch_fornnunet')],
    ['MyNormalization', (_, own) => (own.normalization_schemes = ['MyNormalization'])],
    ['MyPreprocessor', (_, own) => (own.preprocessor_name = 'MyPreprocessor')],
    [
      'encoder.stages.1.0.convs.0.conv.weight',
      (_, own) => own.architecture.arch_kwargs.features_per_stage[1]++,
    ],
  ])('are refused for %s', async (name, edit) => {
    const folder = edited(abdomen('2d'), 'plans.json', (plans) => edit(plans, plans.configurations['2d']));
    await expect(readNnunet(folder)).rejects.toMatchObject({
      code: 'unsupported',
      file: folder,
      message: expect.stringContaining(name),
    });
  });

  it('warn of a scan that they take as stored, until they are told the order', async () => {
    const stored = await small();
    const upright = await labelWith(readNnunet(abdomen('3d_fullres'), quick), toClosestRas(stored));
    const asStored = await labelWith(readNnunet(abdomen('3d_fullres'), quick), stored);
    const cured = await labelWith(readNnunet(abdomen('3d_fullres'), { ...quick, axes: 'ras' }), stored);
    expect(asStored.findings).toMatchObject([
      { severity: 'warning', message: expect.stringMatching(/SLA.*--axes/) },
    ]);
    expect(differingShare(asStored.labels, cured.labels)).toBeGreaterThan(0.1);
    expect([differingShare(cured.labels, reorientLike(upright.labels, stored)), cured.findings]).toEqual([
      0,
      [],
    ]);
  });

  it('give probabilities that sum to 1, and of which the label is the largest', async () => {
    const { labels, probabilities } = await labelWith(readNnunet(organs6mm), await small(), {
      probabilities: true,
    });
    const each = ['background', 'liver', 'kidneys', 'spleen', 'bone', 'fat'].map(
      (name) => probabilities[name].data,
    );
    const fits = (label, i) =>
      Math.abs(each.reduce((sum, data) => sum + data[i], -1)) < 1e-5 &&
      each.every((data) => data[i] < each[label][i] + 1e-5);
    expect(labels.data.every(fits)).toBe(true);
  });

  it('give the same cascade whatever numbers its regions have', async () => {
    async function labelsWith(last) {
      const root = scratchFolder();
      const labels = { background: 0, both: [1, last], a: 2, b: 3, c: 4, d: last, e: 1 };
      for (const name of ['3d_lowres', '3d_cascade_fullres']) {
        const edit = (dataset) =>
          Object.assign(dataset, { labels, regions_class_order: [1, 2, 3, 4, last, 1] });
        cpSync(edited(abdomen(name), 'dataset.json', edit), join(root, `a__b__${name}`), { recursive: true });
      }
      const model = readNnunet(root, { mirror: false, axes: 'RAS' });
      return labelWith(model, await small(), { probabilities: true });
    }
    const [plain, large] = [await labelsWith(5), await labelsWith(1000)];
    expect(large.labels.data).toContain(1000);
    expect([...large.labels.data]).toEqual(
      [...plain.labels.data].map((label) => (label === 5 ? 1000 : label)),
    );
    expect(Object.keys(large.probabilities)).toEqual(['both', 'a', 'b', 'c', 'd', 'e']);
  });

  it('refuse what they cannot label before any work, and leave nothing when stopped', async () => {
    const [scan, model, stop] = [
      await small(),
      await readNnunet(abdomen('3d_fullres')),
      new AbortController(),
    ];
    const before = tf.memory().numTensors;
    const idle = { ...model, readFold: () => expect.unreachable() };
    await expect(labelWith(idle, scan, { memoryLimitBytes: 2 ** 27 })).rejects.toMatchObject({
      code: 'too-large',
    });
    await expect(labelWith(idle, [scan, scan])).rejects.toThrow('CT');
    await expect(labelWith(idle, volumeOn(scan, scan.data.map(Math.abs)))).rejects.toThrow(
      '--allow not-hounsfield',
    );
    const seen = [];
    const onProgress = ({ stage, done, total }) =>
      stage === 'network passes' && seen.push([done, total]) > 3 && stop.abort();
    await expect(labelWith(model, scan, { signal: stop.signal, onProgress })).rejects.toMatchObject({
      name: 'AbortError',
    });
    expect([seen.at(-1), tf.memory().numTensors]).toEqual([[3, 16], before]);
  });
});

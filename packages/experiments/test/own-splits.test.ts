import { writeFileSync } from 'node:fs';
import { selectTrainingCases } from '@tomokit/datasets';
import { readDataset } from '@tomokit/datasets/node';
import { describe, expect, it } from 'vitest';
import { folderWith, row } from '../../datasets/test/files.js';
import { chooseFold, openStudy } from '../src/node.js';

const names = ['a', 'b', 'c', 'd'];
const meta = 'image_id;age;split\r\na;50;train\r\nb;50;train\r\nc;50;val\r\nd;50;test\r\nz;50;test\r\n';
const folds = [
  { train: ['b', 'c'], val: ['a', 'd'] },
  { train: ['a', 'd'], val: ['b', 'c'] },
];
const ownFolds = { a: 1, b: 2, c: 2, d: 1 };

const filesAt = (image, label) =>
  Object.fromEntries(
    names.flatMap((name, i) => [
      [image(name), row([i, 9])],
      [label(name), row([0, 1])],
    ]),
  );
const total = filesAt(
  (name) => `${name}/ct.nii`,
  (name) => `${name}/segmentations/liver.nii`,
);
const nnUnet = (root = '') => ({
  [`${root}dataset.json`]: { labels: { liver: 1 } },
  ...filesAt(
    (name) => `${root}imagesTr/${name}_0000.nii`,
    (name) => `${root}labelsTr/${name}.nii`,
  ),
});

const namesOf = (cases) => cases.map(({ name }) => name);
const trainedOn = async (path) =>
  namesOf(selectTrainingCases((await readDataset(path)).cases, 'label').cases);

async function study(path, design = {}, root = '') {
  const { cases } = await readDataset(path(root));
  const fixed = { out: path('.out'), column: 'label', seed: 0, settings: {}, recipes: {} };
  const { split, findings } = await openStudy(cases, { ...fixed, folds: 'default', ...design });
  return { split: Object.fromEntries(split), codes: findings.map(({ code }) => code) };
}

describe('held-out cases are not trained on', () => {
  const paired = filesAt(
    (name) => `images/${name}.nii`,
    (name) => `labels/${name}.nii`,
  );
  const item = (name) => ({ image: `images/${name}.nii`, label: `labels/${name}.nii` });
  const rows = ['train', 'train', 'val', 'test'].map(
    (set, i) => `${names[i]},${Object.values(item(names[i]))},${set}`,
  );

  it.each([
    ['meta.csv', { ...total, 'meta.csv': meta }],
    ['one fold', { ...nnUnet(), 'splits_final.json': [{ train: ['a', 'b'], val: ['c'] }] }],
    ['lists', { ...paired, 'train.txt': 'images/a.nii\nb', 'test.txt': 'images\\c.nii' }],
    ['a column named set', { ...paired, 'manifest.csv': ['case,image,label,set', ...rows].join('\n') }],
    [
      'lists that share a case',
      {
        ...paired,
        'dataset.json': {
          labels: { liver: 1 },
          training: names.map(item),
          validation: [item('c')],
          test: [item('d')],
        },
      },
    ],
  ])('by %s', async (_, files) => {
    expect(await trainedOn((await folderWith(files))())).toEqual(['a', 'b']);
  });

  it('and a split that cannot be read is not passed over', async () => {
    const path = await folderWith({ ...total, 'meta.csv': meta.replace('val', 'vla') });
    await expect(trainedOn(path())).rejects.toThrow('meta.csv: line 4: the split must be');
    writeFileSync(path('meta.csv'), 'image_id,age\na,50');
    expect(await trainedOn(path())).toEqual(names);
  });
});

describe("a data set's folds", () => {
  it.each([
    ['', 'splits_final.json'],
    ['nnUNet_raw/Dataset001/', 'nnUNet_preprocessed/Dataset001/splits_final.json'],
  ])('are found for %j in %s', async (root, file) => {
    const path = await folderWith({ ...nnUnet(root), [file]: folds });
    expect(await trainedOn(path(root))).toEqual(names);
    expect((await study(path, {}, root)).split).toEqual(ownFolds);
    expect(await study(path, {}, root)).toEqual({ split: ownFolds, codes: ['own-folds'] });
    const { cases } = await readDataset(path(root));
    expect(namesOf((await chooseFold(cases, { column: 'label', seed: 5, fold: 1 })).train)).toEqual([
      'b',
      'c',
    ]);
  });

  it('give way to another number of folds, and to those that a study began with', async () => {
    const path = await folderWith(nnUnet());
    const { split } = await study(path);
    writeFileSync(path('splits_final.json'), JSON.stringify(folds));
    expect(await study(path)).toEqual({ split, codes: ['other-folds'] });
    expect((await study(path, { folds: 3, out: path('.three') })).codes).toEqual(['other-folds']);
  });

  it.each([
    [[folds[0], folds[0]], 'two folds have a in val'],
    [[{ train: ['a'], val: ['a'] }], 'in both train and val'],
    [[folds[0], { train: ['a'], val: ['b', 'c'] }], 'fold 2 does not train on just'],
    [[{ train: ['x'], val: ['y'] }], "none of the data set's cases"],
    [[['a', 'b']], 'each fold needs the names'],
    [`// Mine\n${JSON.stringify(folds)}`, 'JSON is damaged'],
  ])('are refused as %j', async (list, cause) => {
    const path = await folderWith({ ...nnUnet(), 'splits_final.json': list });
    expect((await readDataset(path())).findings).toMatchObject([{ code: 'no-split' }]);
    await expect(study(path, { splitFile: path('splits_final.json') })).rejects.toThrow(cause);
  });
});

describe('a split file', () => {
  it.each([
    ['folds.json', folds],
    ['folds.csv', 'Case,Fold\na,0\nb,1\nc,1\nd,0'],
  ])("such as %s outranks the data set's own", async (file, content) => {
    const path = await folderWith({ ...total, 'meta.csv': meta, [file]: content });
    expect(await study(path, { splitFile: path(file) })).toEqual({
      split: ownFolds,
      codes: ['own-folds', 'other-split'],
    });
  });

  it('needs a fold only if it has several', async () => {
    const path = await folderWith({ ...total, 'mine.csv': meta, 'folds.json': folds });
    const { cases } = await readDataset(path());
    const choose = (file) => chooseFold(cases, { column: 'label', seed: 0, splitFile: path(file) });
    expect(namesOf((await choose('mine.csv')).train)).toEqual(['a', 'b']);
    await expect(choose('folds.json')).rejects.toThrow('--fold counts from 1 to 2');
  });
});

// Checking, training and scoring must make the same of a cohort's labels.
import { checkDataset, organCases, readDataset } from '@tomokit/datasets/node';
import { parseLabelNames } from '@tomokit/datasets';
import { createLabelMap, scalingAffine, volumeOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { folderWith, row, segmentation } from '../../datasets/test/files.js';
import { evaluateOrgans } from '../src/node.js';

/** From the patient's left to right and back to front. */
const slice = [
  'sss.............',
  'sss.kk....KK....',
  '....kk....KK.lll',
  '.............lll',
  '.....pppp..lllll',
];
const usual = { l: 1, k: 2, K: 2, s: 3, p: 4 };

function abdomen(numbers: Record<string, number> = usual) {
  const data = Uint8Array.from(slice.join('').repeat(2), (letter) => numbers[letter] ?? 0);
  return createLabelMap(data, { size: [16, 5, 2], affine: scalingAffine([9, 9, 9]), space: 'RAS' });
}

/** Paired files, with a scan for each reference. */
function cohort(references, more = {}) {
  const files = Object.entries(references).flatMap(([name, map], n) => [
    [
      `images/${name}.nii`,
      volumeOn(
        map,
        Int16Array.from(map.data, (_, i) => i + n),
      ),
    ],
    [`labels/${name}.nii`, map],
  ]);
  return folderWith({ ...Object.fromEntries(files), ...more });
}

const named = (path, map, list) =>
  writeVolume(path, map, {
    segments: Object.entries(parseLabelNames(list)).map(([label, name]) => ({ label: +label, name })),
  });

async function dices(path, options = {}, datasetOptions = {}) {
  const { summary } = await evaluateOrgans(await readDataset(path(), datasetOptions), path('pred'), options);
  return Object.fromEntries(summary.organs.map(({ organ, dice }) => [organ, dice.mean]));
}

/** The names that a message's advice gives, with `name` filled in. */
const advised = (message, flag, name = '') =>
  parseLabelNames(new RegExp(`${flag} (\\d\\S*[^\\s,])`).exec(message)[1].replaceAll('NAME', name));
const refusal = (promise) =>
  promise.then(
    () => 'accepted',
    ({ message }) => message,
  );

describe('references that nothing names', () => {
  it.each([
    ['one organ', { a: abdomen({ s: 1 }) }],
    ['two organs', { a: abdomen({ l: 1, k: 2, K: 2 }) }],
    ['four in another order', { a: abdomen({ s: 1, K: 2, k: 3, l: 4 }) }],
    ['four with two kidneys', { a: abdomen({ l: 1, K: 2, k: 3, s: 4 }) }],
    ['the pancreas as 3', { a: abdomen({ l: 1, k: 2, K: 2, p: 3 }) }],
    ['a fifth', { a: abdomen({ ...usual, K: 5 }) }],
    ['a mask among whole maps', { a: abdomen(), b: abdomen({ s: 1 }) }],
  ])('stop all three alike: %s', async (_, references) => {
    const path = await cohort(references, { 'pred/a.nii': abdomen() });
    const message = await refusal(organCases(await readDataset(path())));
    expect(message).toMatch(/^nothing says what the numbers mean .* --labels 1=NAME/);
    expect(await refusal(dices(path))).toBe(message);
    const { problems } = await checkDataset(path(), { column: 'label' });
    expect(problems.filter(({ severity }) => severity === 'error')).toMatchObject([{ message }]);
    const labelNames = advised(message, '--labels', 'spleen');
    const [first] = await organCases(await readDataset(path(), { labelNames }));
    expect((await first.load()).organs).toEqual(['spleen']);
  });

  it('have the default numbering where all show it, also after a splenectomy', async () => {
    const maps = { a: abdomen(), b: abdomen({ ...usual, s: 0 }) };
    const path = await cohort(maps, { 'pred/a.nii': abdomen(), 'pred/b.nii': abdomen() });
    expect(await dices(path)).toEqual({ liver: 1, kidneys: 1, spleen: 0.5, pancreas: 1 });
    const [, { names, load }] = await organCases(await readDataset(path()));
    expect(names).toEqual(['background', 'liver', 'kidneys', 'spleen', 'pancreas']);
    expect((await load()).unlabelled).toEqual([]);
    const { problems } = await checkDataset(path());
    expect(problems.map(({ code }) => code)).toEqual(['default-numbering', 'absent']);
  });

  it('are not renamed along with those that name themselves', async () => {
    const path = await cohort({ a: abdomen({ s: 1 }), b: abdomen() });
    await named(path('labels/b.nii'), abdomen({ l: 1 }), '1=liver');
    const message = await refusal(organCases(await readDataset(path())));
    expect(message).toContain('labels of a: give these cases the manifest column label_names 1=NAME');
  });
});

it('an organ that no case holds was not outlined, unless labelled says so', async () => {
  const labels = { liver: 1, kidneys: 2, spleen: 3, pancreas: 4 };
  const path = await cohort({ a: abdomen({ l: 1 }) }, { 'labels.json': labels, 'pred/a.nii': abdomen() });
  const dataset = await readDataset(path());
  const others = ['kidneys', 'spleen', 'pancreas'];
  expect((await evaluateOrgans(dataset, path('pred'))).summary.overall.dice.mean).toBe(1);
  expect((await (await organCases(dataset))[0].load()).unlabelled).toEqual(others);
  expect((await checkDataset(path())).problems).toMatchObject([
    { code: 'not-outlined' },
    { message: `not outlined: ${others.join(', ')}` },
  ]);
  const cases = [{ ...dataset.cases[0], labelled: ['liver', 'spleen'] }];
  expect((await evaluateOrgans({ cases }, path('pred'))).summary.overall.dice.mean).toBe(0.5);
});

describe('names in a NIfTI header', () => {
  const total = '1=spleen,2=kidney_right,3=kidney_left,5=liver,6=stomach';

  it('number a prediction', async () => {
    const path = await cohort({ a: abdomen({ k: 2, K: 2, s: 3 }) });
    await named(path('pred/a.nii'), abdomen({ s: 1, K: 2, k: 3 }), total);
    expect(await dices(path)).toEqual({ liver: NaN, kidneys: 1, spleen: 1, pancreas: NaN });
  });

  it('number a reference, which has only the organs that it holds', async () => {
    const path = await cohort({ a: abdomen() }, { 'pred/a/seg.nii': abdomen({ s: 1 }) });
    await named(path('labels/a.nii'), abdomen({ s: 1, l: 5 }), total);
    expect((await organCases(await readDataset(path())))[0].names).toEqual(['background', 'spleen', 'liver']);
    expect(await dices(path)).toEqual({ spleen: 1, liver: 0 });
  });

  it("lose to a mask's own name", async () => {
    const path = await cohort({ a: abdomen({ l: 1 }) }, { 'labels.json': { liver: 1 } });
    await named(path('pred/a/liver.nii'), abdomen({ l: 1 }), total);
    expect(await dices(path)).toEqual({ liver: 1 });
  });

  it("are refused where the data set's file disagrees, until the user chooses", async () => {
    const path = await cohort(
      { a: abdomen() },
      { 'labels.json': { liver: 1 }, 'pred/a.nii': abdomen({ l: 1 }) },
    );
    await named(path('labels/a.nii'), abdomen({ l: 1 }), total);
    const message = await refusal(dices(path));
    expect(message).toContain('its header calls label 1 spleen, but labels.json calls it liver');
    expect(await dices(path, {}, { labelNames: advised(message, '--labels') })).toEqual({ liver: 1 });
  });
});

describe('a prediction that names nothing', () => {
  const two = { 'labels.json': { liver: 1, spleen: 2 } };

  it('is refused where its labels lie on other organs', async () => {
    const path = await cohort(
      { a: abdomen({ l: 1, s: 2 }) },
      { ...two, 'pred/a.nii': abdomen({ s: 1, l: 2 }) },
    );
    const message = await refusal(dices(path));
    expect(message).toContain("their liver is the reference's spleen");
    const predictionNames = advised(message, '--pred-labels');
    expect(await dices(path, { predictionNames })).toEqual({ liver: 0, spleen: 0 });
    expect(await dices(path, { predictionNames: { 1: 'spleen', 2: 'liver' } })).toEqual({
      liver: 1,
      spleen: 1,
    });
  });

  it('is refused for a number that the reference lacks', async () => {
    const files = { ...two, 'pred/a.nii': abdomen({ l: 1, s: 2, p: 7 }) };
    const path = await cohort({ a: abdomen({ l: 1, s: 2 }) }, files);
    const predictionNames = advised(await refusal(dices(path)), '--pred-labels', 'background');
    expect(await dices(path, { predictionNames })).toEqual({ liver: 1, spleen: 1 });
  });

  it.each(['pred/labels.json', 'pred/a/labels.json'])('takes the names in %s', async (file) => {
    const files = { ...two, [file]: { spleen: 1 }, 'pred/a/labels.nii': abdomen({ s: 1 }) };
    expect(await dices(await cohort({ a: abdomen({ l: 1, s: 2 }) }, files))).toEqual({ liver: 0, spleen: 1 });
  });

  it('takes the names that lie nearest to the reference', async () => {
    const files = { ...two, 'labels/labels.json': { spleen: 1 }, 'pred/a.nii': abdomen({ s: 1 }) };
    expect(await dices(await cohort({ a: abdomen({ s: 1 }) }, files))).toEqual({ spleen: 1 });
  });

  it("cannot take Slicer's numbers, which differ from file to file", async () => {
    const path = await folderWith({
      'a.nii': row([5, 6]),
      'a.seg.nrrd': segmentation([[[1, 0], ['spleen']]]),
      'pred/a.nii': row([1, 0]),
    });
    const predictionNames = advised(await refusal(dices(path)), '--pred-labels', 'spleen');
    expect(await dices(path, { predictionNames })).toEqual({ spleen: 1 });
  });
});

describe("nnU-Net's regions", () => {
  const kits = { background: 0, kidney: [1, 2, 3], masses: [2, 3], tumor: 2 };
  const raw = (labels, more) =>
    folderWith({
      'dataset.json': { labels },
      'imagesTr/a_0000.nii': row([1, 2, 3, 4, 5]),
      'labelsTr/a.nii': row([1, 2, 2, 3, 0]),
      'pred/a.nii': row([1, 2, 2, 2, 0]),
      ...more,
    });

  it.each([
    ['no names', {}],
    ['its own dataset.json', { 'pred/dataset.json': { labels: kits } }],
    [
      'the plain labels that training on them gives',
      { 'pred/labels.json': { tumor: 1, kidney: 2, masses: 3 }, 'pred/a.nii': row([2, 1, 1, 1, 0]) },
    ],
  ])('are scored whole, for a prediction with %s', async (_, more) => {
    expect(await dices(await raw(kits, more))).toEqual({ kidney: 1, masses: 1, tumor: 0.8 });
  });

  it('may overlap in part, or have no number of their own', async () => {
    const labels = { all: [1, 2, 3], front: [1, 2], back: [2, 3], cyst: 3 };
    expect(await dices(await raw(labels))).toEqual({ all: 1, front: 6 / 7, back: 1, cyst: 0 });
    expect(await dices(await raw(labels), { organs: ['back'] })).toEqual({ back: 1 });
  });

  it('are outlined where a part of them is', async () => {
    const path = await raw(kits, { 'labelsTr/a.nii': row([1, 2, 2, 2, 0]) });
    expect(await dices(path)).toEqual({ kidney: 1, masses: 1, tumor: 1 });
  });
});

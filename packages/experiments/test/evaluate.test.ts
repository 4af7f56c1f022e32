import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDetectionsCsv, formatPointPairs } from '@tomokit/annotations';
import { readDataset } from '@tomokit/datasets/node';
import { dataPath, describeWithData, scratchFolder } from '@tomokit/testing';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { describe, expect, it } from 'vitest';
import { evaluateAneurysms, evaluateOrgans } from '../src/node.js';

/** A 24 mm cube from the origin, labelled by position. */
function cube(labelAt, { sideMm = 2, shiftMm = 0, flip = false } = {}) {
  const n = 24 / sideMm;
  const mm = (index) => (index + 0.5) * sideMm;
  const data = Uint8Array.from({ length: n ** 3 }, (_, i) =>
    labelAt(mm(flip ? n - 1 - (i % n) : i % n), mm(Math.floor(i / n) % n), mm(Math.floor(i / n ** 2))),
  );
  const affine = scalingAffine(
    [flip ? -sideMm : sideMm, sideMm, sideMm],
    [mm(flip ? n - 1 : 0) + shiftMm, mm(0), mm(0)],
  );
  return createLabelMap(data, { size: [n, n, n], affine, space: 'RAS' });
}

/** For each case: its reference (a volume, text, `none` or nothing) and the files of its prediction. */
async function writeCohort(column, cohort) {
  const folder = scratchFolder();
  const write = (path, content) =>
    (typeof content === 'string' ? writeFileAtomically : writeVolume)(path, content);
  const image = join(folder, 'scan.nii');
  await write(
    image,
    cube(() => 0),
  );
  const cases = [];
  for (const [name, [reference, files = {}]] of Object.entries(cohort)) {
    const isFile = reference && reference !== 'none';
    const path = join(folder, typeof reference === 'string' ? `${name}.csv` : `${name}.nii`);
    if (isFile) await write(path, reference);
    for (const file in files) await write(join(folder, 'pred', name, file), files[file]);
    cases.push({ name, image, [column]: isFile ? path : reference });
  }
  return [{ cases }, join(folder, 'pred')];
}

describe('evaluateAneurysms', () => {
  const points = (radius, ...xs) =>
    formatPointPairs(xs.map((x) => ({ neck: [x - radius, 12, 12], dome: [x + radius, 12, 12] })));
  const found = (...centres) => ({
    'detections.csv': formatDetectionsCsv(centres.map((centre) => ({ centre, sizeMm: 3, score: 0.8 }))),
  });

  it('counts a missing prediction as a miss, and scores no unread case', async () => {
    const cohort = await writeCohort('annotation', {
      two: [points(2, 5, 18), found([5, 12, 13], [12, 2, 2])],
      healthy: ['none', found([1, 1, 1])],
      lost: [points(2, 5)],
      lostHealthy: ['none'],
      unread: [undefined, found([1, 1, 1])],
    });
    const { cases, summary, froc } = await evaluateAneurysms(...cohort);
    expect(cases.map(({ status }) => status)).toEqual(['scored', 'scored', 'missing', 'missing', 'unread']);
    const rates = { pooledSensitivity: 1 / 3, meanSensitivity: 0.25, falsePositivesPerCase: 1 };
    expect(summary).toMatchObject({ cases: 4, casesWithPrediction: 2, ...rates });
    expect(froc).toEqual([{ threshold: 0.8, ...rates }]);
  });

  it('hits beside a long aneurysm by the official rule only', async () => {
    const rod = cube((x, y, z) => x > 4 && x < 20 && y === 11 && z === 11, { flip: true });
    const cohort = await writeCohort('annotation', { rod: [rod, found([12, 15, 11])] });
    expect((await evaluateAneurysms(...cohort)).summary).toMatchObject({ found: 1, falsePositives: 0 });
    expect((await evaluateAneurysms(...cohort, { rule: 'component' })).summary).toMatchObject({
      found: 0,
      falsePositives: 1,
    });
  });

  it('keeps a sphere that holds no voxel centre, and says when two merge', async () => {
    const cohort = await writeCohort('annotation', {
      tiny: [points(0.5, 6), found()],
      twins: [points(3, 9, 14), found([9, 12, 12])],
    });
    const { cases, summary } = await evaluateAneurysms(...cohort, { rule: 'component' });
    expect(summary).toMatchObject({ lesions: 2, found: 1 });
    expect(cases.map(({ findings }) => findings.map(({ code }) => code))).toEqual([[], ['merged']]);
  });

  it.each(['official', 'component'])(
    'neither asks for an ignored aneurysm nor blames a hit on it: %s',
    async (rule) => {
      const marks = 'x,y,z,radius,status\n5,12,12,3,\n18,12,12,3,treated\n12,3,3,2,uncertain';
      const cohort = await writeCohort('annotation', {
        a: [marks, found([5, 12, 12], [18, 12, 12], [12, 21, 21])],
      });
      expect((await evaluateAneurysms(...cohort, { rule })).summary).toMatchObject({
        lesions: 1,
        found: 1,
        falsePositives: 1,
      });
    },
  );

  it('counts an aneurysm outside the searched region as a miss', async () => {
    const files = { ...found(), 'searched.nii.gz': cube((x) => x > 12) };
    const { summary } = await evaluateAneurysms(
      ...(await writeCohort('annotation', { cut: [points(2, 5), files] })),
    );
    expect(summary).toMatchObject({ lesions: 1, found: 0 });
  });

  it('gives sensitivity by size, and takes another threshold', async () => {
    const cohort = await writeCohort('annotation', {
      a: [points(1, 5, 18), found([5, 12, 12])],
      b: [points(2.5, 5), found([5, 12, 12])],
    });
    const { bySize } = await evaluateAneurysms(...cohort, { threshold: 0.8 });
    expect(bySize.map(({ fromMm, found, lesions }) => `${fromMm}: ${found}/${lesions}`)).toEqual([
      '0: 1/2',
      '3: 0/0',
      '5: 1/1',
      '7: 0/0',
      '10: 0/0',
    ]);
    expect((await evaluateAneurysms(...cohort, { threshold: 0.81 })).summary.found).toBe(0);
  });

  it('scores the held-out cases alone, unless told otherwise', async () => {
    const [dataset, folder] = await writeCohort('annotation', {
      a: ['none', found()],
      b: ['none', found()],
      c: ['none'],
    });
    const cases = dataset.cases.map((entry, i) => ({ ...entry, split: i ? 'test' : 'train' }));
    const scored = async (split) =>
      (await evaluateAneurysms({ cases }, folder, { split })).cases.map(({ name }) => name).join('');
    expect([await scored(undefined), await scored('train'), await scored('all')]).toEqual(['bc', 'a', 'abc']);
  });

  it("finds results under a scan's own name, unless cases share it", async () => {
    const [{ cases }, folder] = await writeCohort('annotation', { scan: ['none', found()] });
    const named = (...names) => ({ cases: names.map((name) => ({ ...cases[0], name })) });
    expect((await evaluateAneurysms(named('a'), folder)).cases).toMatchObject([{ status: 'scored' }]);
    await expect(evaluateAneurysms(named('a', 'b'), folder)).rejects.toThrow('no case has a prediction');
  });

  it('lists every faulty case in one error', async () => {
    const cohort = await writeCohort('annotation', {
      good: ['none', found()],
      damaged: ['none', { 'detections.csv': '' }],
      swapped: ['none', { ...found(), 'probability.nii.gz': cube(() => 0, { shiftMm: 5 }) }],
    });
    await expect(evaluateAneurysms(...cohort)).rejects.toThrow(
      /2 of 3.*damaged: .*detections\.csv.*swapped: .*grids differ/s,
    );
  });

  it('refuses a folder without predictions, and a cohort without references', async () => {
    await expect(evaluateAneurysms(...(await writeCohort('annotation', { a: ['none'] })))).rejects.toThrow(
      /no case has a prediction/,
    );
    await expect(
      evaluateAneurysms(...(await writeCohort('annotation', { a: [undefined, found()] }))),
    ).rejects.toThrow(/annotation column/);
  });
});

describeWithData('a cohort in the layout of ADAM', () => {
  it("gets the challenge's scores, treated aneurysms and all", async () => {
    const expected = JSON.parse(readFileSync(dataPath('golden/adam/expected.json'), 'utf8'));
    const folder = scratchFolder();
    for (const name in expected)
      for (const [from, to = from] of [
        ['location.txt'],
        ['result.nii.gz'],
        ['aneurysms.nii.gz'],
        ['aneurysms.nii.gz', 'orig/TOF.nii.gz'],
      ])
        await writeFileAtomically(join(folder, name, to), readFileSync(dataPath('golden/adam', name, from)));
    const { cases } = await evaluateAneurysms(await readDataset(folder), dataPath('golden/adam'));
    expect(cases.map(({ score }) => [score.sensitivity, score.falsePositives])).toEqual(
      Object.values(expected).map((one) => [
        Number(one.task1.sensitivity),
        one.task1FalsePositivesNearestVoxelRule,
      ]),
    );
    const masks = await evaluateAneurysms(await readDataset(folder), folder);
    expect(masks.cases.map(({ score }) => [score.sensitivity, score.falsePositives])).toEqual(
      Object.values(expected).map(({ task2 }) => [Number(task2.sensitivity), task2.falsePositives]),
    );
  });
});

describe('evaluateOrgans', () => {
  const names = ['background', 'liver', 'spleen', 'pancreas'];
  const organs = (x, y) => (x < 8 ? 1 : x > 16 && y < 12 ? 2 : 0);
  const labels = (map) => ({ 'labels.nii.gz': map });
  const evaluateOne = async (files, reference = cube(organs), options = {}) =>
    (await evaluateOrgans(...(await writeCohort('label', { a: [reference, files] })), { names, ...options }))
      .cases[0];
  const dices = ({ score }) => score.map(({ dice }) => dice);

  it('lets no miss, invention or absence flatter a mean', async () => {
    const cohort = await writeCohort('label', {
      perfect: [cube(organs), labels(cube(organs))],
      wrong: [cube(organs), labels(cube((x) => (x < 4 ? 1 : x > 20 ? 3 : 0)))],
      lost: [cube(organs)],
      unread: [undefined, labels(cube(organs))],
    });
    cohort[0].cases[1].labelled = names.slice(1);
    const { cases, summary } = await evaluateOrgans(...cohort, { names });
    const diagonalMm = 24 * Math.sqrt(3);
    expect(cases[1].score).toMatchObject([
      {
        presence: 'found',
        dice: 2 / 3,
        hausdorffMm: 4,
        referenceMl: expect.closeTo(4.608),
        predictionMl: expect.closeTo(2.304),
      },
      { presence: 'missed', dice: 0, surfaceDice: 0, hausdorff95Mm: expect.closeTo(diagonalMm) },
      { presence: 'spurious', dice: 0, kappa: 0, hausdorffMm: expect.closeTo(diagonalMm) },
    ]);
    expect(summary.organs).toMatchObject([
      {
        dice: { mean: expect.closeTo(5 / 9), count: 3 },
        hausdorffMm: { mean: expect.closeTo((4 + diagonalMm) / 3), count: 3 },
      },
      { dice: { mean: 1 / 3, count: 3 }, presence: { found: 1, missed: 2 } },
      { dice: { mean: 0, count: 1 }, presence: { spurious: 1, absent: 2 } },
    ]);
    expect(summary.overall.dice).toEqual({ mean: expect.closeTo((1 + 2 / 9) / 3), count: 3 });
  });

  it.each([1, 4])('resamples a prediction of %d mm voxels, and says so', async (sideMm) => {
    const result = await evaluateOne(labels(cube(organs, { sideMm })));
    expect(dices(result)).toEqual([1, 1, NaN]);
    expect(result.findings).toMatchObject([{ code: 'resampled' }]);
  });

  it('reads another axis order in world space', async () => {
    expect(dices(await evaluateOne(labels(cube(organs, { flip: true }))))).toEqual([1, 1, NaN]);
  });

  it.each([{ shiftMm: 1 }, { shiftMm: 1, sideMm: 4 }])('refuses the grid %j', async (grid) => {
    await expect(evaluateOne(labels(cube(organs, grid)))).rejects.toMatchObject({ code: 'grid-mismatch' });
  });

  it('matches organs by name, and joins numbers that share one', async () => {
    const reference = cube((x, y) => (organs(x, y) === 1 ? (y < 12 ? 5 : 6) : organs(x, y) / 2));
    const files = { ...labels(cube(organs)), 'volumes.csv': 'label,name\n1,Liver\n2,spleen\n3,kidneys\n' };
    const { score } = await evaluateOne(files, reference, { names: { 1: 'spleen', 5: 'liver', 6: 'liver' } });
    expect(score).toMatchObject([
      { organ: 'spleen', dice: 1 },
      { organ: 'liver', dice: 1 },
    ]);
  });

  it('reads one mask an organ, each whole even where they overlap', async () => {
    const mask = (label) => cube((x, y) => organs(x, y) === label);
    const files = {
      'Liver.nii.gz': mask(1),
      'spleen.nrrd': cube((x, y) => organs(x, y) > 0),
      'aorta.nii': mask(0),
    };
    const result = await evaluateOne(
      files,
      cube((x, y, z) => (x > 10 && x < 14 && z < 4 ? 3 : organs(x, y))),
    );
    expect(dices(result)).toEqual([1, 0.5, 0]);
    expect(result.findings).toMatchObject([
      { code: 'not-predicted', message: expect.stringContaining('pancreas') },
    ]);
  });

  it('joins left and right where the other side cannot part them', async () => {
    const sides = { names: { 1: 'kidney_left', 2: 'kidney_right' } };
    const table = 'label,name\n1,kidneys\n1,kidney_left\n1,kidney_right\n2,liver';
    const files = { ...labels(cube((x, y) => (organs(x, y) ? 1 : 2))), 'volumes.csv': table };
    expect((await evaluateOne(files, undefined, sides)).score).toMatchObject([{ organ: 'kidneys', dice: 1 }]);
    const swapped = {
      ...labels(cube(organs)),
      'labels.json': '{"labels": {"right kidney": 1, "left kidney": 2}}',
    };
    expect(dices(await evaluateOne(swapped, undefined, sides))).toEqual([0, 0]);
  });

  it('leaves out ignored voxels, and organs that nobody outlined', async () => {
    const reference = cube((x) => (x < 8 ? 1 : x < 12 ? 9 : 0));
    const [{ cases }, folder] = await writeCohort('label', { a: [reference] });
    await writeVolume(
      join(folder, 'a.nii.gz'),
      cube((x) => (x < 12 ? 1 : 2)),
    );
    const partly = { ...cases[0], labelNames: { 1: 'liver', 2: 'spleen', 9: 'ignore' }, labelled: ['liver'] };
    const { cases: results, summary } = await evaluateOrgans({ cases: [partly] }, folder);
    expect(results[0].score).toMatchObject([
      { dice: 1, hausdorffMm: 0 },
      { presence: 'unlabelled', dice: NaN },
    ]);
    expect(summary.overall.dice).toEqual({ mean: 1, count: 1 });
  });

  it('scores the organs asked for, by the names given', async () => {
    const options = { organs: ['Spleen'], predictionNames: { 1: 'spleen' } };
    expect(dices(await evaluateOne(labels(cube((x, y) => organs(x, y) === 2)), undefined, options))).toEqual([
      1,
    ]);
    await expect(evaluateOne(labels(cube(organs)), undefined, { organs: ['lung'] })).rejects.toThrow(
      'has no lung',
    );
  });

  it('refuses a number or a name that means nothing', async () => {
    await expect(evaluateOne(labels(cube(() => 9)))).rejects.toThrow(/labels\.nii\.gz: label 9 has no name/);
    await expect(
      evaluateOne(
        labels(cube(organs)),
        cube(() => 255),
      ),
    ).rejects.toThrow(/a\.nii: label 255 has no name/);
    await expect(
      evaluateOne({ ...labels(cube(() => 1)), 'volumes.csv': 'label,name\n1,lung\n' }),
    ).rejects.toThrow(/the predictions have lung/);
  });
});

describe('a folder that holds the references too', () => {
  const liver = (untilMm) => cube((x) => Number(x < untilMm));
  const names = { 1: 'liver' };
  async function writeReferences() {
    const [{ cases }, pred] = await writeCohort('label', { a: [liver(12)], b: [liver(12)] });
    return [{ cases: cases.map((entry) => ({ ...entry, labelNames: names })) }, join(pred, '..')];
  }

  it('does not take a reference for a prediction that is missing', async () => {
    const [dataset, folder] = await writeReferences();
    await writeVolume(join(folder, 'a', 'labels.nii'), liver(4));
    const { cases } = await evaluateOrgans(dataset, folder);
    expect(cases.map(({ status, score }) => [status, score[0].dice])).toEqual([
      ['scored', 0.5],
      ['missing', 0],
    ]);
  });

  it('says so if they are all that it holds', async () => {
    const { cases } = await evaluateOrgans(...(await writeReferences()));
    expect(cases.map(({ findings }) => findings[0].code)).toEqual(['own-reference', 'own-reference']);
  });
});

it('shows no error for an organ that nobody outlined', async () => {
  const [{ cases }, pred] = await writeCohort('label', {
    a: [cube((x) => Number(x < 12)), { 'labels.nii': cube((x) => (x < 12 ? 1 : 2)) }],
  });
  const entry = { ...cases[0], labelNames: { 1: 'liver', 2: 'spleen' }, labelled: ['liver'] };
  const shown = [];
  await evaluateOrgans({ cases: [entry] }, pred, { onLabels: async (_, maps) => void shown.push(maps) });
  expect(shown[0].score.map(({ presence }) => presence)).toEqual(['found', 'unlabelled']);
  expect(shown[0].prediction.data).toEqual(shown[0].reference.data);
});

it('gives an exact interval where every patient or none succeeded', async () => {
  const annotation = formatPointPairs([{ neck: [10, 12, 12], dome: [14, 12, 12] }]);
  const nothing = { 'result.txt': '' };
  const [{ cases }, pred] = await writeCohort('annotation', {
    ...Object.fromEntries([...'abcde'].map((name) => [name, [annotation, nothing]])),
    ...Object.fromEntries([...'xyz'].map((name) => [name, ['none', nothing]])),
  });
  const ofFour = cases.map((entry) => ({ ...entry, patient: entry.name.replace('e', 'd') }));
  const { bySize, perPatient } = await evaluateAneurysms({ cases: ofFour }, pred);
  // From scipy.stats.binomtest(0, 4) and binomtest(3, 3), by proportion_ci().
  expect(bySize[1].interval).toEqual([0, expect.closeTo(0.602365, 6)]);
  expect(perPatient.sensitivity.interval).toEqual(bySize[1].interval);
  expect(perPatient.specificity.interval).toEqual([expect.closeTo(0.292402, 6), 1]);
});

// Each test meets an error, does what its message says, and checks the result.
import { readFileSync, writeFileSync } from 'node:fs';
import { dicomSlices, saveDicom } from '@tomokit/testing';
import { createLabelMap, scalingAffine, volumeOn } from '@tomokit/volume';
import { encodeVolume } from '@tomokit/volume-io';
import { readSegmentation, readVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { folderWith, row, segmentation } from '../../../packages/datasets/test/files.js';
import { tomokit } from './run-tomokit.js';

/** Runs a command that must fail, and then again with the options that `advice` finds in its message. */
async function follow(words, advice: RegExp) {
  const { status, stdout, stderr } = await tomokit(...words);
  const printed = stdout + stderr;
  expect([status > 0, printed]).toEqual([true, expect.stringMatching(advice)]);
  const second = await tomokit(...words, ...advice.exec(printed)[0].replace('NAME', 'spleen').split(' '));
  expect(second, second.stderr).toMatchObject({ status: 0 });
}

const cube = (valueAt) =>
  createLabelMap(
    Uint8Array.from({ length: 1000 }, (_, i) => valueAt(i)),
    {
      size: [10, 10, 10],
      affine: scalingAffine([1, 1, 1]),
      space: 'RAS',
    },
  );
const half = cube((i) => +(i < 500));
const scan = volumeOn(
  half,
  Int16Array.from(half.data, (label, i) => (label ? 40 + (i % 7) : -1000)),
);

const evaluate = (at, ...more) => [
  'evaluate',
  'organs',
  '--truth',
  at('truth'),
  '--pred',
  at('pred'),
  '--out',
  at('out'),
  ...more,
];
const scores = (at) => readFileSync(at('out/cases.csv'), 'utf8').split('\n')[1];
const cohortOf = (image, reference, prediction = reference) =>
  folderWith({ 'truth/images/a.nii': image, 'truth/labels/a.nii': reference, 'pred/a.nii': prediction });

it.each([
  [/--prefer sform/, '0.5,0.5'],
  [/--prefer pixdim/, '1.5,1.5'],
])('two voxel sizes in a header: %s', async (advice, volumesMl) => {
  const withPixdim = async (volume) => {
    const bytes = Buffer.from(await encodeVolume(volume, { compress: false }));
    bytes.writeFloatLE(3, 88);
    return bytes;
  };
  const at = await cohortOf(await withPixdim(scan), await withPixdim(half));
  await follow(evaluate(at, '--labels', '1=liver'), advice);
  expect(scores(at)).toContain(`liver,found,1,1,1,0,0,${volumesMl}`);
  await follow(['check', at('truth'), '--labels', '1=liver'], advice);
});

it('a mask that nothing names', async () => {
  const at = await cohortOf(scan, half);
  await follow(evaluate(at), /--labels 1=NAME/);
  expect(scores(at)).toContain('spleen,found,1');
  await follow(['check', at('truth')], /--labels 1=NAME/);
});

it.each([
  [1, 'found,1,,1,,0,'],
  [0, 'missed,0,0,0,17.32'],
])('a mask that fills its scan needs no advice, with a prediction of %d', async (label, cells) => {
  const at = await cohortOf(
    scan,
    cube(() => 1),
    cube(() => label),
  );
  expect(await tomokit(...evaluate(at, '--labels', '1=liver'))).toMatchObject({ status: 0 });
  expect(scores(at)).toContain(cells);
});

it.each([
  ['series', { number: 3 }, /--series \d/],
  ['echoes', { echo: 2, uid: undefined }, /--volume \d/],
])('two DICOM %s', async (_, other, advice) => {
  const at = await folderWith({});
  saveDicom(at('dicom'), [...dicomSlices([0, 2, 4], { echo: 1 }), ...dicomSlices([0, 2, 4], other)]);
  await follow(['convert', at('dicom'), at('a.nii')], advice);
  expect((await readVolume(at('a.nii'))).size).toEqual([3, 2, 3]);
});

it('a segmentation with layers', async () => {
  const at = await folderWith({
    'a.seg.nrrd': segmentation([
      [[1, 0], ['liver']],
      [[1, 1], ['tumour']],
    ]),
  });
  await follow(['convert', at('a.seg.nrrd'), at('a.nii')], /--layer \d/);
  expect((await readSegmentation(at('a.nii'))).segments).toMatchObject([{ name: 'liver' }]);
});

it('a manifest in a Windows code page', async () => {
  const text = 'case;image;label;site\na;truth/images/a.nii;truth/labels/a.nii;Besançon\n';
  const at = await cohortOf(scan, half);
  const words = evaluate(at, '--labels', '1=liver', '--by', 'site').with(3, at('cases.csv'));
  writeFileSync(at('cases.csv'), text, 'latin1');
  expect((await tomokit(...words)).stderr).toMatch(/cases.csv: this is not UTF-8.*CSV UTF-8/);
  writeFileSync(at('cases.csv'), `\uFEFF${text}`);
  expect((await tomokit(...words)).stdout).toContain('Besançon');
});

it('convert gives the names beside a label map to the map, and not to a scan there', async () => {
  const at = await folderWith({
    'labels.nii.gz': row([0, 2]),
    'ct.nii': scan,
    'labels.json': { liver: 1, spleen: 2 },
  });
  const namesIn = async (from, to) => {
    await tomokit('convert', at(from), at(`out/${to}`));
    return (await readSegmentation(at(`out/${to}`))).segments.map(({ label, name }) => `${label}=${name}`);
  };
  expect(await namesIn('labels.nii.gz', 'a.seg.nrrd')).toEqual(['1=liver', '2=spleen']);
  expect(await namesIn('out/a.seg.nrrd', 'b.nii')).toEqual(['1=liver', '2=spleen']);
  expect((await tomokit('convert', at('ct.nii'), at('out/ct.nii'))).stdout).not.toContain('liver');
  expect((await tomokit('convert', at('labels.nii.gz'), at('out/a.mha'))).stderr).toContain('cannot hold');
});

import { TomokitError, volumeOn } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { checkDataset } from '../src/node.js';
import { folderWith, row } from './files.js';

const summary = ({ problems }) =>
  problems
    .filter(({ code }) => code !== 'single-slice')
    .map(({ case: name, severity, code }) => `${name} ${severity} ${code}`);

it('lists every problem of every case, and those of the checks passed in', async () => {
  const path = await folderWith({
    'manifest.csv': [
      'case,image,annotation,label,patient,split',
      'good,1.nii,none,liver.nii,p,test',
      'copy,flipped.nii,none,stray.nii,p,train',
      'Good,gone.nii,none,liver.nii,,',
      'wrong,2.nii,odd.csv,moved.nii,,',
      'far,3.nii,far.csv,stray.nii,,',
      'blank,0.nii,,gone.nii,,',
      'cut,empty.nii,none,liver.nii,,',
    ].join('\n'),
    ...Object.fromEntries([0, 1, 2, 3].map((n) => [`${n}.nii`, row([n, 0, 0])])),
    'flipped.nii': volumeOn(row([0, 0, 0], -2, 16), Float32Array.of(0, 0, 1)),
    'empty.nii': '',
    'liver.nii': row([1, 0, 0]),
    'moved.nii': row([1, 0, 0], 2, 12),
    'stray.nii': row([1, 9, 0]),
    'odd.csv': 'x,y,z\n10,0,0',
    'far.csv': 'x,y,z\n-10,0,0\n-12,0,0',
  });
  const drawn = {};
  function own({ entry, organs }) {
    drawn[entry.name] = organs && [...organs.labels.data];
    if (entry.name === 'far') throw new TomokitError('unsupported', 'not a CT');
    return [];
  }
  expect(summary(await checkDataset(path(), { fallback: { 1: 'liver' }, checks: [own] }))).toEqual([
    'copy error patient-in-two-splits',
    'copy error grid-mismatch',
    'copy error bad-input',
    'copy error duplicate',
    'Good error listing',
    'Good error listing',
    'wrong error bad-input',
    'wrong error grid-mismatch',
    'far error bad-input',
    'far error bad-input',
    'far error unsupported',
    'blank error listing',
    'blank error bad-input',
    'blank warning unread',
    'cut error bad-input',
  ]);
  expect(drawn).toEqual({ good: [1, 0, 0], wrong: [0, 1, 0] });
});

it('takes masks for organs, unless they are named or asked for as aneurysms', async () => {
  const path = await folderWith({ 'images/a.nii': row([5, 0]), 'masks/a.nii': row([1, 0]) });
  const columnsWith = async (options) => (await checkDataset(path(), options)).columns;
  expect(await columnsWith({})).toEqual(['label']);
  expect(await columnsWith({ labelNames: { 1: 'aneurysm' } })).toEqual(['annotation']);
  expect(await columnsWith({ column: 'annotation' })).toEqual(['annotation']);
});

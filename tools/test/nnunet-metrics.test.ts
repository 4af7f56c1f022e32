import { spawnSync } from 'node:child_process';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { writeSyntheticSet } from '../../examples/synthetic-nnunet.js';

const example = join(import.meta.dirname, '../../examples/nnunet-metrics.js');
const oracle = JSON.parse(readFileSync(join(import.meta.dirname, 'fixtures/nnunet-metrics.json'), 'utf8'));

function run(...folders) {
  const { stdout, stderr, status } = spawnSync(process.execPath, [example, ...folders], {
    encoding: 'utf8',
    env: { ...process.env, FORCE_COLOR: '0' },
  });
  const rows = [...stdout.matchAll(/'(.+?)' *│ *'(.+?)' *│(.+)│(.+)│(.+)│/g)].map(
    ([, name, organ, ...values]) => [name, organ, ...values.map(Number)],
  );
  return { rows, stdout, stderr, status };
}

const near = ([name, organ, ...values]) => [
  ...[name, organ],
  ...values.map((value) => (value === null ? NaN : expect.closeTo(value, 3))),
];

it('scores regions without the ignored voxels as SciPy and MONAI do, and says that its data is synthetic', () => {
  const { rows, stdout, status } = run();
  expect([status, stdout]).toEqual([0, expect.stringContaining('synthetic')]);
  expect(rows.slice(0, 4)).toEqual(oracle.map(near));
  expect(rows[5]).toEqual(near(['mean of 1', ...oracle[1].slice(1)]));
});

it('counts a missing prediction as missed, and names one without a reference', async () => {
  const [labels, predictions] = await writeSyntheticSet(scratchFolder());
  renameSync(join(predictions, 'case_002.nii.gz'), join(predictions, 'other.nii.gz'));
  const { rows, stderr, status } = run(labels, predictions);
  expect(rows[2]).toEqual(['case_002', 'liver', 0, Infinity, 0]);
  expect(rows[4]).toEqual(near(['mean of 2', 'liver', oracle[0][2] / 2, Infinity, oracle[0][4] / 2]));
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/other.* no reference.*case_002.* no prediction/s),
  ]);
});

it('takes plain labels in the file ending of dataset.json, and refuses another grid', async () => {
  const [labels, predictions] = [scratchFolder(), scratchFolder()];
  const slab = (first, stepMm = 3) =>
    createLabelMap(new Uint8Array(4 * 4 * 8).fill(1, 16 * first, 16 * (first + 4)), {
      size: [4, 4, 8],
      affine: scalingAffine([1, 1, stepMm]),
      space: 'RAS',
    });
  const dataset = { labels: { background: 0, spleen: '1' }, file_ending: '.nrrd' };
  writeFileSync(join(predictions, 'dataset.json'), JSON.stringify(dataset));
  await writeVolume(join(labels, 'a.nrrd'), slab(1));
  await writeVolume(join(predictions, 'a.nrrd'), slab(2));
  expect(run(labels, predictions).rows[0].slice(0, 4)).toEqual(['a', 'spleen', 0.75, 3]);
  await writeVolume(join(predictions, 'a.nrrd'), slab(2, 2));
  expect(run(labels, predictions)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('a.nrrd is not on the grid'),
  });
});

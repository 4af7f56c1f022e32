import { writeFileSync } from 'node:fs';
import { parseTable } from '@tomokit/annotations';
import { encodeModel } from '@tomokit/model-file';
import { initOrganModel } from '@tomokit/organ-segmentation';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

/** Runs a model that calls everything liver. */
async function segment(scan) {
  const { at } = await smallData();
  const model = initOrganModel({ preset: 'tiny' });
  model.weights['decoder.output.bias'].data[1] = 1000;
  writeFileSync(at('model'), encodeModel(model));
  return { at, ...(await tomokit('segment', at(scan), '--model', at('model'), '--out', at('out'))) };
}

it('gives a cut organ its volume and a flag, and one that is not found no volume', async () => {
  const { at } = await segment('body.nii.gz');
  const rows = readRows(at('out/body/volumes.csv'), 'name');
  expect(rows[0]).toMatchObject({ name: 'liver', volume_ml: '107.52', cut_by_edge: 'true' });
  const [own] = parseTable(
    (await tomokit('measure', at('body.nii.gz'), at('out/body/labels.nii.gz'))).stdout,
    { required: ['case'] },
  ).rows;
  expect({ case: 'body', ...rows[0] }).toMatchObject(own.cells);
  expect([+rows[0].max_diameter_mm > 0, rows[1].intensity_mean]).toEqual([true, '']);
  expect(rows.slice(1).map(({ name, volume_ml }) => name + volume_ml)).toEqual([
    'kidneys',
    'kidney_left',
    'kidney_right',
    'spleen',
    'pancreas',
  ]);
  expect(readRows(at('out/cohort.csv'))).toMatchObject([
    { liver_ml: '107.52', spleen_ml: '', cut_by_edge: 'liver' },
  ]);
});

it('refuses an angiogram', async () => {
  expect(await segment('head.nii.gz')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/error: .*head\.nii\.gz: .*Hounsfield/),
  });
});

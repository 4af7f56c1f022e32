import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatPointPairs, parseTable } from '@tomokit/annotations';
import { scratchFolder } from '@tomokit/testing';
import { labelMapOn } from '@tomokit/volume';
import { readLabelMap, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { ball, scanOf, tube, union } from '../../../packages/measurements/test/shapes.js';
import { tomokit } from './run-tomokit.js';

const rowsOf = (text) => parseTable(String(text), { required: ['case'] }).rows.map(({ cells }) => cells);
const scan = scanOf(union(ball(3), tube(1.8, -3.8)));

async function files() {
  const folder = scratchFolder();
  const at = (name) => join(folder, name);
  await writeVolume(at('tof.nii'), scan);
  const data = Uint8Array.from(scan.data, (_, i) => (i < 3 ? 1 : i === 9 ? 7 : 0));
  await writeVolume(at('own.nii'), labelMapOn(scan, data));
  const pairs = [0, 9].map((y) => ({ neck: [0, y, -2], dome: [0, y, 3] }));
  writeFileSync(at('points.csv'), formatPointPairs(pairs));
  return at;
}

it('measures marked aneurysms, gives a reason where it cannot, and writes their outlines', async () => {
  const at = await files();
  const { stdout } = await tomokit('measure', at('tof.nii'), at('points.csv'), '--outlines', at('out'));
  const [sac, none] = rowsOf(stdout);
  expect([sac.max_diameter_mm / 6, sac.volume_mm3 / 108]).toEqual([
    expect.closeTo(1, 0.6),
    expect.closeTo(1, 1),
  ]);
  expect(none).toMatchObject({ aneurysm: '2', neck_mm: '', not_measured: expect.stringMatching(/brighter/) });
  expect([...new Set((await readLabelMap(at('out/tof/sacs.nii.gz'))).data)]).toEqual([0, 1]);
  const lines = at('out/tof/measurements.mrk.json');
  expect(JSON.parse(readFileSync(lines, 'utf8')).markups[2].controlPoints[1].position[2]).toBeCloseTo(3, 0);
  expect((await tomokit('measure', at('tof.nii'), lines)).stderr).toMatch(/no annotation/);
});

it('measures a cohort into one table, past a case that fails, and replaces nothing unasked', async () => {
  const at = await files();
  writeFileSync(at('cohort.csv'), 'case,image,label\na,tof.nii,own.nii\nb,lost.nii,own.nii\nc,tof.nii,\n');
  const measure = (out, ...more) => tomokit('measure', at('cohort.csv'), '--out', at(out), ...more);
  expect(await measure('table.csv', '--labels', '1=node')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/1 case without labels.*1 of 2 scans failed: b/s),
  });
  const table = readFileSync(at('table.csv'), 'utf8');
  const [node, unnamed, failed] = rowsOf(table);
  expect(node).toMatchObject({ case: 'a', name: 'node', voxels: '3', max_diameter_mm: '1', error: '' });
  expect(+node.intensity_mean).toBeCloseTo((scan.data[0] + scan.data[1] + scan.data[2]) / 3, 3);
  expect([unnamed.label, unnamed.name, failed.case, failed.voxels]).toEqual(['7', '', 'b', '']);
  expect((await measure('table.csv')).stderr).toMatch(/exists/);
  expect(readFileSync(at('table.csv'), 'utf8')).toBe(table);
  expect((await measure('cohort.csv', '--overwrite')).stderr).toMatch(/is an input/);
});

it('measures numbers that share a name, and each region, whole', async () => {
  const at = await files();
  const measure = async (...more) =>
    rowsOf((await tomokit('measure', at('tof.nii'), at('own.nii'), ...more)).stdout).map(
      (row) => `${row.name} ${row.voxels} ${row.max_diameter_mm}`,
    );
  expect(await measure('--labels', '1=node,7=node')).toEqual(['node 4 4.5']);
  writeFileSync(at('labels.json'), JSON.stringify({ labels: { background: 0, whole: [1, 7], core: 7 } }));
  expect(await measure()).toEqual(['whole 4 4.5', 'core 1 0']);
});

import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAneurysms, readDataset } from '@tomokit/datasets/node';
import { scratchFolder } from '@tomokit/testing';
import { assertSameGrid, valueRange } from '@tomokit/volume';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { writePhantoms } from '../src/commands/phantom.js';
import { tomokit } from './run-tomokit.js';

describe('tomokit phantom', () => {
  it('writes abdomens with their labels', async () => {
    const out = join(scratchFolder(), 'new folder');
    const { status, stdout } = await tomokit('phantom', 'organs', '--cases', 1, '--out', out, '--json');
    expect([status, JSON.parse(stdout).manifest]).toEqual([0, join(out, 'manifest.csv')]);
    const [{ image, label }] = (await readDataset(out)).cases;
    const labels = await readLabelMap(label);
    assertSameGrid(await readVolume(image), labels);
    expect(valueRange(labels.data)).toEqual([0, 4]);
  });

  it('writes heads with one, two and no aneurysms, and the same first head in any cohort', async () => {
    const options = {
      out: scratchFolder(),
      seed: 3,
      phantom: { spacingMm: [2, 2, 2], fieldOfViewMm: [100, 100, 40] },
    };
    await writePhantoms('aneurysm', { ...options, cases: 4 });
    const { cases } = await readDataset(options.out);
    expect(
      (await Promise.all(cases.map((entry) => loadAneurysms(entry)))).map(({ length }) => length),
    ).toEqual([1, 1, 2, 0]);
    const first = readFileSync(cases[0].image);
    expect(first.equals(readFileSync(cases[1].image))).toBe(false);
    await writePhantoms('aneurysm', { ...options, cases: 1 });
    expect(first.equals(readFileSync(cases[0].image))).toBe(true);
  });

  it('leaves the manifest of another data set alone', async () => {
    const out = scratchFolder();
    const manifest = 'case,image\nmine,mine.nii.gz\n';
    writeFileSync(join(out, 'manifest.csv'), manifest);
    const { status, stderr } = await tomokit('phantom', 'aneurysm', '--cases', 1, '--out', out);
    expect([status, readdirSync(out), readFileSync(join(out, 'manifest.csv'), 'utf8')]).toEqual([
      2,
      ['manifest.csv'],
      manifest,
    ]);
    expect(stderr).toContain('this is not an earlier result');
  });

  it('refuses a count that is not positive', async () => {
    expect((await tomokit('phantom', 'organs', '--cases', 0, '--out', scratchFolder())).status).toBe(2);
  });
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useBackend } from '@tomokit/backends';
import { scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { runDemo } from '../src/commands/demo.js';
import { capture, tomokit } from './run-tomokit.js';
import { readRows } from './small-data.js';

const plan = {
  aneurysm: { cases: 1, phantom: { fieldOfViewMm: [90, 90, 46], spacingMm: [1.3, 1.3, 1.3] } },
  organs: { cases: 1, phantom: { fieldOfViewMm: [200, 120, 100], spacingMm: [5, 5, 5] } },
};

it('scores the starters on phantoms in one report, and can run again in its folder', async () => {
  const out = scratchFolder();
  await useBackend('simd', { threads: 1 });
  await capture(() => runDemo({ out, seed: 1 }, plan));
  const { stdout } = await capture(() => runDemo({ out, seed: 2, json: true }, plan));
  const page = readFileSync(JSON.parse(stdout).report, 'utf8');
  expect(page).toContain('All scans here are synthetic');
  for (const task of ['aneurysm', 'organs']) {
    expect(page).toContain(`Model: ${task}-starter`);
    expect(page).toContain(readRows(join(out, task, 'scores/cases.csv'))[0].case);
    expect(readFileSync(join(out, task, 'scores/report.html'), 'utf8')).toContain('are synthetic');
  }
});

it("leaves someone else's report alone", async () => {
  const out = scratchFolder();
  writeFileSync(join(out, 'report.html'), 'mine');
  expect(await tomokit('demo', '--out', out, '--threads', 1)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('did not make this'),
  });
  expect(readFileSync(join(out, 'report.html'), 'utf8')).toBe('mine');
});

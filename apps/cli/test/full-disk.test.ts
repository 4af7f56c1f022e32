import { spawnSync } from 'node:child_process';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallData } from './small-data.js';

/** Runs the built command with room for only 1 KiB in each file, so that writes fail midway. */
function cramped(cwd, ...words) {
  const command = [process.execPath, join(import.meta.dirname, '../bin/tomokit.js'), ...words];
  return spawnSync('sh', ['-c', 'ulimit -f 2; exec "$@"', 'sh', ...command], { cwd, encoding: 'utf8' });
}
const failure = { status: 1, stderr: expect.stringMatching(/error: .*cannot write it: file too large\n$/) };

describe.skipIf(process.platform === 'win32')('when space runs out', () => {
  it.each(['a.nii.gz', 'a.mhd', 'a.nrrd'])('convert keeps the old %s, and adds no file', async (name) => {
    const { at } = await smallData();
    writeFileSync(at(name), 'old');
    const before = readdirSync(at());
    expect(cramped(at(), 'convert', 'head.nii.gz', name, '--overwrite')).toMatchObject(failure);
    expect([readdirSync(at()), readFileSync(at(name), 'utf8')]).toEqual([before, 'old']);
  });

  it('detect leaves no part of a case, and records why', async () => {
    const { at } = await smallData();
    await tomokit('model', 'init', 'aneurysm', '--preset', 'tiny', '--out', at('model'));
    expect(cramped(at(), 'detect', 'head.nii.gz', '--model', 'model', '--out', 'out')).toMatchObject(failure);
    expect(readdirSync(at('out'))).toEqual(['cohort.csv']);
    expect(readFileSync(at('out/cohort.csv'), 'utf8')).toMatch(/failed.*file too large/);
  });

  it("training's log holds only whole lines", async () => {
    const { at } = await smallData();
    const script = `const log = await (await import(process.argv[1])).openRunLog('.', 0, '2020');
      for (let step = 100; ; step++) log.add({ step, note: 'x'.repeat(50) });`;
    const module = new URL('../../../packages/runs/dist/training/log.js', import.meta.url).href;
    const command = [process.execPath, '--input-type=module', '-e', script, module];
    const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 2; exec "$@"', 'sh', ...command], { cwd: at() });
    expect(String(stderr)).toContain('metrics.jsonl: cannot write it');
    expect(readFileSync(at('metrics.jsonl'), 'utf8')).toMatch(/^(\{"step":\d{3},"note":"x+"\}\n)+$/);
  });
});

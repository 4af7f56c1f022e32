import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataPath, describeWithData, scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

it.each(['aneurysm', 'organs'])('model init %s writes a file that model info describes', async (task) => {
  const out = join(scratchFolder(), 'new', 'model.safetensors');
  const init = (seed) => tomokit('model', 'init', task, '--preset', 'tiny', '--out', out, '--seed', seed);
  expect((await init(1)).status).toBe(0);
  const sha256 = createHash('sha256').update(readFileSync(out)).digest('hex');
  expect((await init(1)).status).toBe(0);
  expect(await init(2)).toMatchObject({ status: 2, stderr: expect.stringContaining('this file exists') });
  const info = JSON.parse((await tomokit('model', 'info', out, '--json')).stdout);
  expect(info).toMatchObject({ task, sha256, card: { preset: 'tiny', seed: 1 } });
  expect((await tomokit('model', 'info', out)).stdout).toMatch(new RegExp(`^task +${task}$`, 'm'));
});

it('model info and import name a file that is something else', async () => {
  const file = join(scratchFolder(), 'notes.txt');
  writeFileSync(file, 'a few lines of text');
  expect(await tomokit('model', 'info', file)).toMatchObject({
    status: 1,
    stderr: `error: ${file}: this is not a safetensors file\n`,
  });
  expect((await tomokit('model', 'import', file, '--out', `${file}.out`)).stderr).toContain(
    'notes.txt: this is not a PyTorch checkpoint',
  );
  expect(existsSync(`${file}.out`)).toBe(false);
});

describeWithData("SCONet's checkpoint", () => {
  it.each([
    ['paper', 32],
    ['paper-64', 64],
  ])('is imported as %s', async (preset, gridSize) => {
    const out = join(scratchFolder(), 'model.safetensors');
    const { stdout } = await tomokit(
      'model',
      'import',
      dataPath('golden/sconet/model_best.pt'),
      '--out',
      out,
      '--preset',
      preset,
      '--json',
    );
    // The authors' count includes a layer of 128 values that their code never calls.
    expect(JSON.parse(stdout)).toMatchObject({
      task: 'organs',
      values: 1_255_493 - 128,
      architecture: { gridSize },
    });
  });
});

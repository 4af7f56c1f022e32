import { readFileSync, writeFileSync } from 'node:fs';
import { backendNames } from '@tomokit/backends';
import { formatDuration } from '@tomokit/runs/node/internal';
import { describe, expect, it } from 'vitest';
import { backendOption } from '../src/options.js';
import { createEstimator } from '../src/progress.js';
import { tomokit } from './run-tomokit.js';
import { smallData } from './small-data.js';

const commands = [
  'demo',
  'doctor',
  'info',
  'convert',
  'index',
  'check',
  'skullstrip',
  'phantom',
  'preview',
  'train',
  'detect',
  'segment',
  'evaluate',
  'view',
  'compare',
  'crossval',
  'ablate',
  'model list',
  'model fetch',
  'model config',
  'model init',
  'model info',
  'model import',
  'model export',
];

describe('usage', () => {
  it.each(commands)('%s has help with an example, and is in the README', async (command) => {
    const { status, stdout } = await tomokit(...command.split(' '), '--help');
    expect(status).toBe(0);
    expect(stdout).toContain(`Example:\n  tomokit ${command}`);
    const readme = readFileSync(new URL('../README.md', import.meta.url), 'utf8');
    for (const word of [`tomokit ${command}`, ...stdout.match(/(?<=^ {2})--[a-z-]+/gm)])
      expect(readme).toContain(word);
  });

  it('prints its version', async () => {
    expect(await tomokit('--version')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^\d+\.\d+\.\d+/),
    });
  });

  it('offers every backend', () => {
    expect(backendOption.argChoices.filter((name) => !name.includes(':'))).toEqual(['auto', ...backendNames]);
  });

  it.each([
    ['', /Usage/],
    ['detcet', /Did you mean detect/],
    ['detect a.nii --out o', /--model/],
    ['detect a.nii --model m --out o --threshold 0,5', /above 0 and at most 1/],
    ['segment a.nii --model m --out o --backend gpu', /simd, wasm, cpu/],
    ['train organs d --out o --steps 1 --epochs 1', /cannot be used with/],
    ['train organs d --out o --steps 1.5', /whole number/],
    ['model init aneurysm --preset paper-64 --out o', /choose from paper, default, large, tiny/],
  ])('"%s" exits with 2', async (line, message) => {
    const result = await tomokit(...line.split(' ').filter(Boolean));
    expect(result).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

describe('info', () => {
  it('gives the geometry as text and as JSON', async () => {
    const { at } = await smallData();
    expect((await tomokit('info', at('body.nii.gz'))).stdout).toMatch(
      /Size +28 × 24 × 20 voxels\nSpacing +2 × 2 × 2 mm/,
    );
    const json = JSON.parse((await tomokit('info', at('body.nii.gz'), '--json')).stdout);
    expect(json).toMatchObject({ size: [28, 24, 20], axisCodes: 'RAS', dataType: 'int16', findings: [] });
    expect(json.affine[1]).toEqual([0, 2, 0, 0]);
  });

  it.each(['missing.nii', 'text.nii'])('explains %s in one line', async (name) => {
    const { at } = await smallData();
    writeFileSync(at('text.nii'), 'not a scan');
    const { status, stderr } = await tomokit('info', at(name));
    expect(status).toBe(1);
    expect(stderr).toMatch(new RegExp(`^error: .*${name}: .+\n$`));
  });
});

describe('progress', () => {
  it("estimates from the present stage's pace", () => {
    const estimate = createEstimator();
    expect(estimate({ stage: 'a', done: 0, total: 10 }, 0)).toBeUndefined();
    expect(estimate({ stage: 'a', done: 2, total: 10 }, 100)).toBe(400);
    expect(estimate({ stage: 'b', done: 3, total: 10 }, 5000)).toBeUndefined();
    expect(estimate({ stage: 'b', done: 4, total: 10 }, 5010)).toBe(60);
  });

  it('writes durations in two units at most', () => {
    expect([200, 59_900, 3_725_000].map(formatDuration)).toEqual(['1 s', '1 min 0 s', '1 h 2 min']);
  });
});

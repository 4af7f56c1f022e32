import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { aneurysmPresets } from '@tomokit/aneurysm-detection';
import { decodeModel } from '@tomokit/model-file';
import { organPresets } from '@tomokit/organ-segmentation';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { tomokit } from './run-tomokit.js';
import { smallData } from './small-data.js';

async function train(task, config, ...words) {
  const { at } = await smallData();
  writeFileSync(at('settings.yaml'), config);
  const options = ['--preset', 'tiny', '--steps', 1, '--config', at('settings.yaml'), '--out', at('run')];
  return { at, ...(await tomokit('train', task, at(`${task}.csv`), ...options, ...words)) };
}

it('trains the organs that --labels names, with the changes of --config', async () => {
  const config =
    '\uFEFFarchitecture:\r\n  width: 4\r\npreprocessing: { descriptors: { kind: truncated } }\r\n';
  const { at, status } = await train('organs', config, '--labels', '1=Bladder');
  expect(status).toBe(0);
  expect(decodeModel(readFileSync(at('run/model.safetensors'))).metadata).toMatchObject({
    labels: ['background', 'bladder'],
    architecture: { width: 4, gridSize: 16 },
    preprocessing: { descriptors: { kind: 'truncated' } },
  });
});

it.each([
  ['aneurysm', 'training:\n  rat: 0.1', /line 2: training\.rat: there is no such setting; .* rate,/],
  ['organs', '{"trainig": {}}', /line 1: trainig: there is no such setting/],
  ['aneurysm', '# mine\ntraining:\n  rate: 0,1', /line 3: training\.rate: .*number/],
  ['aneurysm', '\nprocessing: { tileVoxels: 8 }', /line 2: processing: marginVoxels must be/],
  ['aneurysm', 'threshold: 0.1\nthreshold: 0.2', /not valid YAML.*line 2/],
  ['aneurysm', 'training: &a\n  losses: *a', /no such setting/],
  ['organs', 'labels: [background, liver]', /--labels/],
  ['organs', '', /holds no settings/],
])('train %s refuses the settings %j by their line', async (task, config, cause) => {
  const { at, status, stderr } = await train(task, config);
  expect([status, existsSync(at('run'))]).toEqual([1, false]);
  expect(stderr).toMatch(/\nerror: .*settings\.yaml: .+\n/);
  expect(stderr).toMatch(cause);
});

it.each([
  ['aneurysm', aneurysmPresets],
  ['organs', organPresets],
])('model config %s prints each preset whole, and a schema that describes it', async (task, presets) => {
  for (const [name, preset] of Object.entries(presets)) {
    const schema = JSON.parse((await tomokit('model', 'config', task, '--preset', name, '--schema')).stdout);
    const fits = (settings) => z.fromJSONSchema(schema).safeParse(settings).success;
    const { stdout } = await tomokit('model', 'config', task, '--preset', name);
    expect(parse(stdout)).toEqual({ ...preset, labels: undefined });
    expect(fits(parse(stdout))).toBe(true);
    expect(stdout).toMatch(/# .+\n +rate: /);
    expect([{ rate: 1 }, { rate: -1 }, { rat: 1 }].map((training) => fits({ training }))).toEqual([
      true,
      false,
      false,
    ]);
  }
});

it("adds an organ with --from, and takes the model's organs by any spelling", async () => {
  const small = 'architecture: { width: 4, gridSize: 8 }\npreprocessing: { points: 256 }';
  const from = (await train('organs', small, '--labels', '1=kidneys')).at('run/model.safetensors');
  const { at, status } = await train(
    'organs',
    'training: { rate: 0.001 }',
    '--from',
    from,
    '--labels',
    '1=bladder,2=Kidney',
  );
  expect(status).toBe(0);
  expect(decodeModel(readFileSync(at('run/model.safetensors'))).metadata).toMatchObject({
    labels: ['background', 'kidneys', 'bladder'],
    architecture: { width: 4 },
    card: { training: { rate: 0.001 } },
  });
  expect((await train('organs', 'architecture: { width: 8 }', '--from', from)).stderr).toContain(
    'cannot change',
  );
});

it('measures a dry run, and writes nothing', async () => {
  const { at, status, stdout } = await train('aneurysm', 'network: { baseWidth: 2 }', '--dry-run', '--json');
  expect([status, existsSync(at('run'))]).toEqual([0, false]);
  const { hours, preparationSeconds, secondsPerStep, ...estimate } = JSON.parse(stdout);
  expect(estimate).toMatchObject({ cases: 1, steps: 1, measured: { cases: 1, steps: 1 } });
  expect(
    Math.min(preparationSeconds, secondsPerStep, estimate.memoryBytes, estimate.diskBytes),
  ).toBeGreaterThan(0);
  expect(3600 * hours).toBeCloseTo(preparationSeconds + secondsPerStep);
});

it.each([
  ['aneurysm', 'read: aneurysm'],
  ['organs', 'read, step 1'],
])('preview %s draws the pictures asked for, with their parameters', async (task, caption) => {
  const { at } = await smallData();
  const options = ['--preset', 'tiny', '--count', 2, '--out', at('out'), '--threads', 1, '--json'];
  const page = readFileSync(
    JSON.parse((await tomokit('preview', task, at(`${task}.csv`), ...options)).stdout).page,
    'utf8',
  );
  expect([/<img/g, /<details>/g].map((part) => page.match(part).length)).toEqual([2, 2]);
  expect(page).toContain(caption);
});

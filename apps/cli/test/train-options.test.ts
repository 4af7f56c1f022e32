import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { decodeModel } from '@tomokit/model-file';
import { expect, it } from 'vitest';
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
  ['aneurysm', 'training:\n  rat: 0.1', /at training: Unrecognized key: "rat"/],
  ['organs', '{"trainig": {}}', /Unrecognized key: "trainig"/],
  ['aneurysm', 'training:\n  rate: 0,1', /at training\.rate/],
  ['aneurysm', 'threshold: 0.1\nthreshold: 0.2', /not valid YAML.*line 2/],
  ['aneurysm', 'training: &a\n  losses: *a', /Unrecognized key|nests/],
  ['organs', 'labels: [background, liver]', /--labels/],
  ['organs', '', /holds no settings/],
])('train %s refuses the settings %j in one line', async (task, config, cause) => {
  const { at, status, stderr } = await train(task, config);
  expect([status, existsSync(at('run'))]).toEqual([1, false]);
  expect(stderr).toMatch(/\nerror: .*settings\.yaml: .+\n$/);
  expect(stderr).toMatch(cause);
});

import { cpSync, statSync, writeFileSync } from 'node:fs';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it, onTestFinished, vi } from 'vitest';
import { listCases } from '../../../packages/runs/src/cohort/inputs.js';
import { fileIdentity } from '@tomokit/volume/node/internal';
import { windowsArguments } from '../src/windows-arguments.js';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

vi.mock('node:fs', async (original) => {
  const fs = await original();
  return { ...fs, statSync: vi.fn(fs.statSync) };
});

it('keeps the row of a case when another scan has its name in other letter case or accents', async () => {
  const { at, head } = await smallData();
  await tomokit('model', 'init', 'aneurysm', '--preset=tiny', '--out', at('model'));
  async function detect(name) {
    const scan = at(name === 'Zoë' ? 'a' : 'b', `${name}.nii.gz`);
    await writeVolume(scan, name === 'Zoë' ? head : { ...head, data: head.data.toReversed() });
    return tomokit('detect', scan, '--model', at('model'), '--out', at('out'), '--threads=1');
  }
  expect((await detect('Zoë')).status).toBe(0);
  for (const name of ['ZOË', 'Zoë'.normalize('NFD')])
    expect((await detect(name)).stderr).toContain('is a result for another scan');
  expect(readRows(at('out/cohort.csv'))).toMatchObject([{ case: 'Zoë', status: 'ok' }]);
});

it('refuses on Windows a scan whose name no folder may have there', async () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => platform.mockRestore());
  for (const name of ['aux', 'COM1', 'T1 ', 'v2.'])
    await expect(listCases([`${name}.nii.gz`], {})).rejects.toThrow(`Windows allows no folder "${name}"`);
  expect((await listCases(['contrast.nii.gz'], {})).cases).toMatchObject([{ name: 'contrast' }]);
});

it('tells files apart on a drive that does not number them', async () => {
  const { at } = await smallData();
  vi.mocked(statSync).mockReturnValue({ dev: 1n, ino: 0n });
  onTestFinished(() => vi.mocked(statSync).mockReset());
  const [head, same, body] = ['head', '/./head', 'body'].map((name) =>
    fileIdentity(`${at()}/${name}.nii.gz`),
  );
  expect([head === same, head === body]).toEqual([true, false]);
});

it('expands wildcards as a POSIX shell would, and explains a quote that Windows took for text', async () => {
  const { at } = await smallData();
  for (const file of ['p[1] (a)/TOF.nii.gz', 'p2/tof.nii.gz', 'p2/._tof.nii.gz', 'p2/tof-nii.gz', 'p3'])
    cpSync(at('head.nii.gz'), at(file));
  const found = [at('p2/tof.nii.gz'), at('p[1] (a)/TOF.nii.gz')];
  expect(windowsArguments([at('p*/*f.nii.gz'), at('p?/tof.nii.gz'), at('p[1] (*')])).toEqual([
    ...found,
    found[0],
    at('p[1] (a)'),
  ]);
  cpSync(at('head.nii.gz'), at('{a,b}+1/x.nii.gz'));
  expect(windowsArguments([at('{a,b}+?/*')])).toEqual([at('{a,b}+1/x.nii.gz')]);
  const kept = ['--json', at('*.none'), at('none/*'), 'https://example.org/a?b'];
  expect(windowsArguments(kept)).toEqual(kept);
  for (const word of ['.\\my scans"', '.\\my scans" --out results'])
    expect(() => windowsArguments(['detect', word])).toThrow('ends with a backslash');
});

it("finds a typed manifest's scans, predictions and marks under the names that a Mac stored", async () => {
  const { at } = await smallData();
  const [zoe, rene] = ['Zoë', 'René'].map((name) => name.normalize('NFD'));
  cpSync(at('body.nii.gz'), at(`${zoe}.nii.gz`));
  for (const file of [`${zoe}/labels.nii.gz`, `${rene}.nii.gz`]) cpSync(at('organ.nii.gz'), at('pred', file));
  writeFileSync(
    at('typed.csv'),
    'case,image,label\nZoë,Zoë.nii.gz,organ.nii.gz\nRené,body.nii.gz,organ.nii.gz',
  );
  const evaluate = () =>
    tomokit(
      'evaluate',
      'organs',
      '--labels=1=liver',
      '--truth',
      at('typed.csv'),
      '--pred',
      at('pred'),
      '--out',
      at('out'),
    );
  expect(await evaluate()).toMatchObject({ status: 0 });
  writeFileSync(at('pred/cohort.csv'), `case,trained_on\n${zoe},yes`);
  expect((await evaluate()).stderr).toContain('the model was trained on Zoë');
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, existsSync, openSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { decodeModel } from '@tomokit/model-file';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { smallCohort } from './small-cohort.js';
import { readRows } from './small-data.js';

/** Set by tools/wine.sh. */
const windowsNode = process.env.TOMOKIT_WINDOWS_NODE;
const root = resolve(import.meta.dirname, '../../..');
const odd = (stem) => `${stem} Zoë ${'é'.normalize('NFD')} 病 #1 50%20 & it's (x)`;
const [data, out] = [odd('data'), odd('out')];
const names = [0, 1, 2, 3].map((i) => odd(`p${i}`));
const tiny = ['--preset=tiny', '--backend=simd', '--threads=2'];
const until = (isSo) => vi.waitUntil(isSo, { timeout: 60_000, interval: 10 });

/** A lab whose every folder, file and case has an odd name, and the built command installed in such a folder. */
async function openLab() {
  const cwd = join(scratchFolder(), odd('lab'));
  const at = (...parts) => join(cwd, ...parts);
  const read = (...parts) => readFileSync(at(...parts), 'utf8');
  const cohort = await smallCohort();
  for (const [i, name] of names.entries())
    for (const ending of ['.nii.gz', '.csv']) cpSync(cohort.at(`p${i}${ending}`), at(data, name + ending));
  const rows = names.map((name) => `${name},${data}\\${name}.nii.gz,${data}/${name}.csv`);
  writeFileSync(at('manifest.csv'), ['case,image,annotation', ...rows].join('\r\n'));

  symlinkSync(root, at(odd('tomokit')), 'junction');
  const NODE_OPTIONS = '--preserve-symlinks --preserve-symlinks-main';
  // Wine finds its server in TMPDIR.
  const env = { ...process.env, NODE_OPTIONS, HOME: cwd, ...(!windowsNode && { TMPDIR: cwd }) };
  const [program, ...first] = windowsNode ? ['wine', windowsNode] : [process.execPath];
  let count = 0;

  function startNode(...words) {
    // Wine gives Node no pipes.
    const log = `${++count}.log`;
    const file = openSync(at(log), 'w');
    const child = spawn(program, [...first, ...words], {
      cwd,
      env,
      stdio: ['ignore', file, file],
      detached: true,
    });
    closeSync(file);
    onTestFinished(() => void child.kill('SIGKILL'));
    return { child, closed: once(child, 'close'), printed: () => read(log) };
  }

  const start = (...words) => startNode(`${odd('tomokit')}/apps/cli/bin/tomokit.js`, ...words);

  async function run(...words) {
    const { closed, printed } = start(...words);
    expect((await closed)[0], printed()).toBe(0);
    return printed();
  }
  return { at, read, startNode, start, run };
}

it('goes from scans to a report and the viewer, with odd names everywhere', async () => {
  const { at, start, run } = await openLab();
  const model = `${out}/model.safetensors`;
  await run('crossval', 'aneurysm', 'manifest.csv', '--out', out, '--folds=2', '--steps=2', ...tiny);
  await run(
    'detect',
    ...(windowsNode ? [`${data}\\*.nii.gz`] : names.map((name) => `${data}/${name}.nii.gz`)),
    '--model',
    model,
    '--out',
    odd('found'),
  );
  expect(readRows(at(odd('found'), 'cohort.csv'))).toMatchObject(
    names.map((name) => ({ case: name, status: 'ok', trained_on: 'yes' })),
  );
  const scores = odd('scores');
  await run(
    'evaluate',
    'aneurysm',
    '--truth=manifest.csv',
    '--pred',
    odd('found'),
    '--out',
    scores,
    '--allow-trained',
  );
  expect(readRows(at(scores, 'cases.csv'))).toMatchObject(
    names.map((name) => ({ case: name, status: 'scored' })),
  );

  const viewer = start('view', '.', '--no-open', '--results', odd('found'));
  const [url] = await until(() => /http:\S+/.exec(viewer.printed()));
  const get = (path) => fetch(url + path.split('/').map(encodeURIComponent).join('/'));
  expect(await (await get('')).text()).toContain('<script');
  const { files } = await (await get(`api/cases/${names[0]}`)).json();
  const { probability } = (await (await get(`api/results/${names[0]}`)).json()).own;
  expect([...files, probability]).toEqual([
    `${data}/${names[0]}.nii.gz`,
    `${odd('found')}/${names[0]}/probability.nii.gz`,
  ]);
  expect(Buffer.from(await (await get(`files/${files[0]}`)).arrayBuffer())).toEqual(
    readFileSync(at(files[0])),
  );
});

it('indexes and converts DICOM, and finds its codecs and models, with odd names everywhere', async () => {
  const { at, run } = await openLab();
  saveDicom(at(odd('export'), odd('series')), dicomSlices(Array.from({ length: 40 }, (_, z) => z)));
  await run('index', odd('export'), '--out', `${out}/manifest.csv`);
  expect(readRows(at(out, 'manifest.csv'))).toMatchObject([
    { image: expect.stringMatching(/^manifest-series\/case-\w+\.series$/) },
  ]);
  expect(readRows(at(out, 'manifest-PRIVATE-key.csv'), 'path')).toMatchObject([
    { path: `../${odd('export')}/${odd('series')}` },
  ]);
  cpSync(join(root, 'packages/volume-io/test/fixtures/formats/jpeg-ls.dcm'), at(odd('ls'), 'one.dcm'));
  await run('convert', odd('ls'), `${odd('scan')}.nhdr`);
  await run('convert', `${odd('scan')}.nhdr`, `${odd('scan')}.mhd`);
  expect(readFileSync(at(`${odd('scan')}.mhd.raw`))).toEqual(readFileSync(at(`${odd('scan')}.nhdr.raw`)));
  expect(await run('model', 'info', 'organs-starter')).toContain('liver');
});

it.runIf(windowsNode)('runs the other commands on Windows', async () => {
  const { at, run } = await openLab();
  expect(await run('doctor')).toMatch(/win32[^]*^simd +[\d.]+ GFLOP/m);
  await run('demo', '--out', out);
  await run('phantom', 'organs', '--cases=1', '--out', odd('cts'));
  await run('check', 'manifest.csv');
  await run('preview', 'aneurysm', 'manifest.csv', '--out', out, ...tiny);
  await run('train', 'organs', odd('cts'), '--out', odd('run'), '--steps=2', ...tiny);
  await run('segment', odd('cts'), '--model', `${odd('run')}\\model.safetensors`, '--out', `C:\\${out}`);
  await run(
    'evaluate',
    'organs',
    '--truth',
    odd('cts'),
    '--pred',
    `c:/${out}`,
    '--out=scores',
    '--allow-trained',
  );
  await run('model', 'export', 'aneurysm-starter', '--onnx', `${out}\\model.onnx`);
  for (const file of ['report.html', 'preview-aneurysm.html', 'model.onnx', '../scores/report.html'])
    expect(existsSync(at(out, file)), file).toBe(true);
});

it.runIf(windowsNode)('runs machine code on Windows, to the same bits on two threads as on one', async () => {
  const { at, run } = await openLab();
  const train = ['train', 'aneurysm', 'manifest.csv', '--preset=tiny', '--steps=3', '--backend=simd:avx2'];
  for (const threads of [1, 2])
    expect(await run(...train, `--threads=${threads}`, `--out=${threads}`)).toContain(
      `AVX2, ${threads} thread`,
    );
  const [one, two] = ['1', '2'].map((folder) => decodeModel(readFileSync(at(folder, 'model.safetensors'))));
  expect(two.weights).toEqual(one.weights);
});

it.runIf(windowsNode)('stops at Ctrl-C on Windows, and resumes to the same model', async () => {
  const { at, read, start, run } = await openLab();
  const words = ['crossval', 'aneurysm', 'manifest.csv', '--folds=2', '--steps=30', ...tiny, '--out'];
  const { child, closed, printed } = start(...words, out);
  const log = [out, 'fold1', 'metrics.jsonl'];
  await until(() => existsSync(at(...log)) && read(...log).includes('"step":5,'));
  process.kill(-child.pid, 'SIGINT');
  await closed;
  expect(printed()).toContain('[fold1] error: stopped by SIGINT');
  const steps = read(...log).split('\n').length - 1;
  expect(await run(...words, out)).toContain(`Resuming after step ${steps}\n`);
  await run(...words, 'whole');
  const [resumed, whole] = [out, 'whole'].map((folder) => readFileSync(at(folder, 'model.safetensors')));
  expect(resumed.equals(whole)).toBe(true);
});

it.runIf(windowsNode)('waits on Windows for a program that has the files open', async () => {
  const { startNode, run } = await openLab();
  // It holds each new file for a moment, as a virus scanner does.
  const scanner = `fs.mkdirSync('run');
    const seen = new Set();
    setInterval(() => {
      for (const name of fs.readdirSync('run').filter((one) => /^(run.json|checkpoint.safetensors)$/.test(one) && !seen.has(one))) {
        seen.add(name);
        const file = fs.openSync('run/' + name);
        setTimeout(() => (fs.closeSync(file), console.log('held', name)), 4000);
      }
    }, 5);
    console.log('ready');`;
  const { printed } = startNode('-e', scanner);
  await until(() => printed().includes('ready'));
  await run('train', 'aneurysm', 'manifest.csv', '--out=run', '--steps=3', '--checkpoint-seconds=0', ...tiny);
  expect(printed()).toContain('held checkpoint');
});

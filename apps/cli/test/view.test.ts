import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { formatReading, formatVerdicts, parseReading } from '@tomokit/annotations';
import { loadAneurysms, readDataset } from '@tomokit/datasets/node';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { openFolder, serveViewer } from '@tomokit/viewer-server';
import { writeFileAtomically as write } from '@tomokit/volume/node/internal';
import { expect, it, onTestFinished } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';

const aneurysms = [{ neck: [8, 12, 10], dome: [14, 12, 10] }];

async function serve(path?: string, results?: string[]) {
  const site = scratchFolder();
  await write(join(site, 'index.html'), '<p>the page');
  await write(join(site, 'assets/a.wasm'), '');
  const { url, invitation, close } = await serveViewer({
    site,
    folder: path && (await openFolder(path, results)),
  });
  onTestFinished(close);
  const json = async (route) => (await fetch(url + route)).json();
  const put = (name, text, etag?, kind = 'annotation') =>
    fetch(`${url}api/cases/${name}`, { method: 'PUT', body: JSON.stringify({ [kind]: { text, etag } }) });
  /** Unlike `fetch`, it sends the path and headers as they are. */
  async function statusOf(route, options = {}) {
    const sent = request(url, { path: new URL(url).pathname + route, agent: false, ...options }).end();
    const [response] = await once(sent, 'response');
    sent.destroy();
    return response.statusCode;
  }
  async function mark(name, reading) {
    const { annotation } = (await json(`api/cases/${name}`)).saved;
    expect((await put(name, formatReading(reading, annotation?.text), annotation?.etag)).status).toBe(200);
  }
  return { url, invitation, json, put, statusOf, mark };
}

async function plainScans() {
  const { at } = await smallCohort();
  for (const name of readdirSync(at()).filter((one) => one.endsWith('.csv'))) rmSync(at(name));
  return at;
}

it('serves the page in isolation, and only at its own address', async () => {
  const { url, invitation, json, statusOf } = await serve();
  expect((await fetch(invitation)).url).toBe(url);
  expect((await fetch(invitation)).status).toBe(403);
  const page = await fetch(url);
  expect(await page.text()).toBe('<p>the page');
  expect(Object.fromEntries(page.headers)).toMatchObject({
    'content-type': 'text/html',
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-embedder-policy': 'require-corp',
    'content-security-policy': expect.stringContaining("default-src 'self'"),
  });
  expect((await fetch(`${url}assets/a.wasm`)).headers.get('content-type')).toBe('application/wasm');
  expect(await json('api/folder')).toBe(null);
  expect(await statusOf('', { headers: { origin: new URL(url).origin } })).toBe(200);
  for (const options of [
    { path: '/' },
    { path: `/${'0'.repeat(48)}/` },
    { headers: { host: 'other.example' } },
    { headers: { origin: 'http://other.example' } },
    { headers: { origin: 'null' } },
  ])
    expect(await statusOf('', options)).toBe(403);
  expect(await statusOf('index.html', { method: 'PUT' })).toBe(405);
  expect(await statusOf('%E0%A4')).toBe(400);
  await expect(serveViewer({ site: scratchFolder(), port: Number(new URL(url).port) })).rejects.toThrow(
    'in use',
  );
});

it('serves and writes nothing outside the folder', async () => {
  const at = await plainScans();
  await write(at('../away/points.mrk.json'), formatReading({ aneurysms, read: true }));
  await write(at('.hidden'), 'x');
  await write(at('page.html'), '<script></script>');
  cpSync(at('p0.nii.gz'), at('../away/scan.nii.gz'));
  symlinkSync(at('../away/scan.nii.gz'), at('linked.nii.gz'));
  symlinkSync(at('../away/points.mrk.json'), at('p1.mrk.json'));
  symlinkSync(at('../away'), at('tomokit-readings'));
  const { url, json, put, statusOf } = await serve(at());
  const scan = await fetch(`${url}files/p0.nii.gz`);
  expect(Buffer.from(await scan.arrayBuffer())).toEqual(readFileSync(at('p0.nii.gz')));
  expect((await fetch(`${url}files/page.html`)).headers.get('content-type')).toBe('application/octet-stream');
  for (const name of [
    '../away/scan.nii.gz',
    '..%2Faway%2Fscan.nii.gz',
    'linked.nii.gz',
    '.hidden',
    'a%00',
    '',
  ])
    expect(await statusOf(`files/${name}`)).toBe(404);
  expect(await statusOf('files/tomokit-readings/scan.nii.gz')).toBe(404);
  expect(await statusOf('api/cases/linked')).toBe(403);
  expect((await json('api/folder')).cases[0].problem).toMatch('not in this folder');
  expect(await json('api/cases/p1')).toMatchObject({
    reading: { aneurysms: [] },
    fault: expect.stringContaining('outside'),
  });
  for (const name of ['p0', 'p1'])
    expect((await put(name, formatReading({ aneurysms, read: true }))).status).toBe(403);
  expect(readdirSync(at('../away'))).toEqual(['points.mrk.json', 'scan.nii.gz']);
});

it('makes a folder of scans a data set that trains on read cases only', async () => {
  const at = await plainScans();
  await write(at('scores.json'), '{"mine": 1}');
  const { json, put, mark } = await serve(at());
  await mark('p0', { aneurysms, read: true });
  await mark('p1', { aneurysms: [], read: true });
  await mark('p2', { aneurysms, read: false });
  const verdicts = [{ centre: [17, 12, 10], sizeMm: 4, score: 0.9, verdict: 'accepted' }];
  expect((await put('p3', formatVerdicts(verdicts), undefined, 'verdicts')).status).toBe(200);
  expect((await json('api/folder')).cases.map(({ read }) => read)).toEqual([true, true, false, false]);
  expect(await json('api/cases/p2')).toMatchObject({
    files: ['p2.nii.gz'],
    reading: { aneurysms, read: false },
  });
  const words = ['--out', at('../run'), '--preset', 'tiny', '--steps', 1, '--threads', 1];
  expect(await tomokit('train', 'aneurysm', at(), ...words)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('left out 2 cases with no annotation: p2, p3'),
  });
});

it("edits a case's own Slicer file, and overwrites nothing that it has not seen", async () => {
  const at = await plainScans();
  const curve = { type: 'Curve', controlPoints: [{ position: [1, 2, 3] }], display: { color: [1, 0, 0] } };
  await write(at('p0.mrk.json'), JSON.stringify({ markups: [curve] }));
  const { json, put, statusOf } = await serve(at());
  const saved = (await json('api/cases/p0')).saved.annotation;
  expect((await json('api/folder')).cases[0].read).toBe(false);
  const text = formatReading({ aneurysms, read: true }, saved.text);
  expect((await put('p0', text)).status).toBe(412);
  expect(await statusOf('files/p0.mrk.json', { method: 'PUT' })).toBe(405);
  const headers = { 'content-length': 2 ** 25 };
  expect(await statusOf('api/cases/p0', { method: 'PUT', headers })).toBe(413);
  for (const bad of ['{', formatVerdicts([]), saved.text, formatReading({ aneurysms, read: true })])
    expect((await put('p0', bad, saved.etag)).status).toBe(422);
  expect(readFileSync(at('p0.mrk.json'), 'utf8')).toBe(saved.text);
  const both = await Promise.all([1, 2].map(() => put('p0', text, saved.etag)));
  expect(both.map(({ status }) => status).sort()).toEqual([200, 412]);
  expect(parseReading(readFileSync(at('p0.mrk.json'), 'utf8')).others).toEqual([curve]);
  expect(await loadAneurysms((await readDataset(at())).cases[0])).toMatchObject(aneurysms);
  expect(existsSync(at('tomokit-readings'))).toBe(false);
});

it("never replaces a newer tomokit's reading", async () => {
  const at = await plainScans();
  const text = formatReading({ aneurysms, read: true });
  await write(at('p0.mrk.json'), text.replace('"version": 1', '"version": 2'));
  const { json, put } = await serve(at());
  const answer = await put('p0', text, (await json('api/cases/p0')).saved.annotation.etag);
  expect([answer.status, await answer.text()]).toEqual([422, expect.stringContaining('upgrade')]);
});

it("saves no reading through a link, and says why a mask's aneurysms are not shown", async () => {
  const at = await plainScans();
  const text = formatReading({ aneurysms, read: true });
  await write(at('tomokit-readings/p0.mrk.json'), text);
  symlinkSync('p0.mrk.json', at('tomokit-readings/p1.mrk.json'));
  await write(at('p2_mask.nii'), 'damaged');
  const { json, put } = await serve(at());
  const saved = (await json('api/cases/p1')).saved.annotation;
  const healthy = formatReading({ aneurysms: [], read: true });
  expect((await put('p1', healthy, saved.etag)).status).toBe(403);
  expect(readFileSync(at('tomokit-readings/p0.mrk.json'), 'utf8')).toBe(text);
  expect((await json('api/cases/p2')).fault).toMatch('p2_mask.nii');
});

it('replaces a reading whose bytes are no text, and keeps them', async () => {
  const { at } = await smallCohort();
  const [file, bytes] = [at('tomokit-readings/p0.mrk.json'), Buffer.from([0x7b, 0xe9, 0x80])];
  await write(file, bytes);
  const { json, put } = await serve(at());
  const { fault, saved } = await json('api/cases/p0');
  expect(fault).toContain('p0.mrk.json');
  const healthy = formatReading({ aneurysms: [], read: true });
  expect((await put('p0', healthy, saved.annotation.etag)).status).toBe(200);
  expect(readFileSync(`${file}.old1`)).toEqual(bytes);
  expect((await readDataset(at())).cases[0].annotation).toBe('none');
});

it('names DICOM cases without their patients, and saves them as a data set', async () => {
  const folder = scratchFolder();
  const slices = dicomSlices([0, 1, 2, 3], () => ({}));
  saveDicom(join(folder, 'Quixote_Jane/tof'), slices);
  const { json, mark } = await serve(folder);
  const [{ name }] = (await json('api/folder')).cases;
  expect(name).toMatch(/^case-/);
  expect((await json(`api/cases/${name}`)).files).toHaveLength(4);
  await mark(name, { aneurysms: [], read: true });
  expect((await readDataset(folder)).cases).toMatchObject([{ name, annotation: 'none' }]);
});

it('finds the data set, results and scores in a folder, and says when the scans are elsewhere', async () => {
  const { at } = await smallCohort();
  const [root, results, scores] = [at('..'), at('../results'), at('../scores')];
  const rows = [0, 1, 2, 3].map(
    (i) => `p${i},"${at(`p${i}.nii.gz`).replaceAll('"', '""')}",aneurysm,ok,0.4,,,`,
  );
  const header = 'case,input,task,status,threshold,warnings,error,model_sha256';
  await write(join(results, 'cohort.csv'), [header, ...rows].join('\n'));
  for (const i of [0, 1, 2, 3]) {
    const found = i === 1 ? '3,3,3,2.5,0.7' : `${11 + 2 * i},12,10,7,0.9`;
    await write(join(results, `p${i}/detections.csv`), `x_mm,y_mm,z_mm,approx_size_mm,score\n${found}\n`);
    const result = {
      cells: { threshold: 0.4 },
      details: { detections: [] },
      findings: [{ message: `of p${i}` }],
    };
    await write(join(results, `p${i}/finished.json`), JSON.stringify({ version: 1, result }));
  }
  await tomokit('evaluate', 'aneurysm', '--truth', at(), '--pred', results, '--out', scores, '--pictures', 0);
  const copy = scratchFolder();
  cpSync(root, copy, { recursive: true });
  // These records have no fingerprint, so only the scans' paths and dates show whose they are.
  for (const [folder, kind] of [
    [root, 'own'],
    [copy, 'unproven'],
  ]) {
    const { json } = await serve(folder);
    expect((await json('api/folder')).scores).toMatchObject([{ path: 'scores/scores.json', isProven: true }]);
    expect((await json('api/results/p1'))[kind]).toEqual({
      task: 'aneurysm',
      detections: [{ centre: [3, 3, 3], sizeMm: 2.5, score: 0.7 }],
      threshold: 0.4,
      findings: [{ message: 'of p1' }],
      probability: 'results/p1/probability.nii.gz',
      searched: 'results/p1/searched.nii.gz',
    });
    expect((await json('api/cases/p1')).reading).toEqual({
      aneurysms: [{ neck: [9.5, 12, 10], dome: [16.5, 12, 10] }],
      read: true,
    });
  }
  for (const alone of [results, scores])
    expect((await openFolder(alone)).first.notes).toEqual([
      expect.stringMatching(/4 cases cannot be opened.*a folder that holds the scans too/),
    ]);
  expect(await tomokit('view', at(), '--results', results, '--no-open')).toMatchObject({ status: 2 });
  expect(await tomokit('view', scratchFolder(), '--no-open')).toMatchObject({ status: 1 });
});

it('prints its address, stops on a signal, and comes back on the port that holds its drafts', async () => {
  const words = [
    join(import.meta.dirname, '../bin/tomokit.js'),
    'view',
    (await smallCohort()).at(),
    '--no-open',
  ];
  async function start() {
    const child = spawn(process.execPath, words);
    onTestFinished(() => void child.kill());
    return { child, url: new URL(String(await once(child.stdout, 'data'))) };
  }
  const { child, url } = await start();
  expect(url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\w{48}\/$/);
  expect((await (await fetch(`${url}api/folder`)).json()).cases).toHaveLength(4);
  expect((await start()).url.port).not.toBe(url.port);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([0, null]);
  const again = await start();
  expect([again.url.port, again.url.pathname === url.pathname]).toEqual([url.port, false]);
});

it("gives scores to the reader's copy whose references they are of, also after a correction", async () => {
  const [{ at }, root] = [await smallCohort(), scratchFolder()];
  for (const reader of ['first', 'second']) cpSync(at(), join(root, reader), { recursive: true });
  await write(join(root, 'second/p1.csv'), 'x,y,z,radius\n5,5,5,2\n');
  await write(at('../found/p0/detections.csv'), 'x_mm,y_mm,z_mm,approx_size_mm,score\n');
  const words = ['--pred', at('../found'), '--out', join(root, 'scores'), '--pictures', 0];
  await tomokit('evaluate', 'aneurysm', '--truth', join(root, 'second'), ...words);
  await (await serve(root)).mark('p1', { aneurysms, read: true });
  expect(existsSync(join(root, 'second/tomokit-readings/p1.mrk.json'))).toBe(true);
  expect((await openFolder(root)).first.notes).toContain('the data set is second');
});

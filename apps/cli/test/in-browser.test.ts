import { readdirSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dicomSlices, relativeError, saveDicom, scratchFolder } from '@tomokit/testing';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { volumeFiles } from '@tomokit/volume-io/node/internal';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { serveViewer } from '@tomokit/viewer-server';

const executablePath = process.env.TOMOKIT_CHROMIUM;
const formats = join(import.meta.dirname, '../../../packages/volume-io/test/fixtures/formats');

describe.runIf(executablePath)("the packages, bundled, in a worker under the server's policy", () => {
  let site, server, browser, inNode;

  beforeAll(async () => {
    const [{ build }, { chromium }] = await Promise.all([import('vite'), import('playwright-core')]);
    site = await mkdtemp(join(tmpdir(), 'tomokit-site-'));
    await build({
      configFile: false,
      logLevel: 'error',
      root: join(import.meta.dirname, 'in-browser'),
      base: './',
      worker: { format: 'es' },
      build: { outDir: site },
    });
    server = await serveViewer({ site });
    browser = await chromium.launch({ executablePath, args: ['--enable-unsafe-webgpu'] });
    inNode = await import('./in-browser/work.js');
    await inNode.useBackend('simd', { threads: 1 });
  });

  afterAll(async () => {
    await browser?.close();
    await server?.close();
    await rm(site, { recursive: true });
  });

  async function openPage({ isolated = true } = {}) {
    const page = await browser.newPage();
    const seen = { workers: 0, elsewhere: [] };
    page.on('worker', () => seen.workers++);
    page.on(
      'request',
      (request) => request.url().includes(new URL(server.url).host) || seen.elsewhere.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(seen.elsewhere).toEqual([]);
    });
    if (!isolated) await page.route(server.url, (route) => route.fulfill({ path: join(site, 'index.html') }));
    await page.goto(server.url);
    const call = (...words) => page.evaluate((given) => globalThis.inWorker(...given), words);
    return { page, call, seen };
  }

  it('compute on threads what Node does', async () => {
    const { page, call, seen } = await openPage();
    await call('useBackend', 'simd', { threads: 1 });
    const alone = await call('logits', 24);
    expect(await call('useBackend', 'simd', { threads: 3 })).toMatchObject({
      name: 'simd',
      threads: 3,
      kernels: 'wasm',
    });
    expect(await call('logits', 24)).toEqual(alone);
    expect(relativeError(alone, await inNode.logits(24))).toBeLessThan(1e-4);
    const described = await call('surf');
    expect(seen.workers).toBe(1 + 2);
    await call('useBackend', 'simd', { threads: 1 });
    expect(await call('surf')).toBe(described);
    expect(await call('useBackend', 'auto', {})).toMatchObject({
      threads: await page.evaluate('navigator.hardwareConcurrency'),
    });
  });

  it('keep to one thread on a page that is not isolated', async () => {
    const { call } = await openPage({ isolated: false });
    expect(await call('useBackend', 'simd', { threads: 3 })).toMatchObject({ name: 'simd', threads: 1 });
    expect(relativeError(await call('logits', 8), await inNode.logits(8))).toBeLessThan(1e-4);
  });

  it('take a software adapter only by name', async () => {
    const { call } = await openPage();
    const { name, whyNoGpu } = await call('useBackend', 'auto', {});
    const { software } = await call('useBackend', 'webgpu', {});
    expect([name, whyNoGpu]).toEqual(
      software ? ['simd', expect.stringContaining('software')] : ['webgpu', undefined],
    );
    expect(relativeError(await call('logits', 8), await inNode.logits(8))).toBeLessThan(1e-4);
  });

  it('read dropped files as Node reads them from disk', async () => {
    const { page, call } = await openPage();
    const folder = scratchFolder();
    saveDicom(
      join(folder, 'series'),
      dicomSlices([0, 1, 2, 3], () => ({})),
    );
    await writeVolume(join(folder, 'a.nii.gz'), await readVolume(join(folder, 'series')));
    const names = readdirSync(formats).filter((name) => /\.(dcm|nrrd|nhdr|mha|mhd)$/.test(name));
    expect(names.length).toBeGreaterThan(15);
    for (const path of [
      join(folder, 'series'),
      join(folder, 'a.nii.gz'),
      ...names.map((name) => join(formats, name)),
    ]) {
      const { size, affine, data } = await readVolume(path);
      await page.setInputFiles('input', await volumeFiles(path));
      expect(await call('decode'), path).toEqual({ size, affine: [...affine], data: [...data] });
    }
  });
});

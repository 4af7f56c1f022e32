import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { relativeError } from '@tomokit/testing';
import { testBackends } from '@tomokit/testing/backends';
import { expect, it, onTestFinished } from 'vitest';

const executablePath = process.env.TOMOKIT_CHROMIUM ?? '/usr/bin/chromium';
const canRun = testBackends[0] === 'webgpu' && existsSync(executablePath);

it.runIf(canRun)('bundles, and computes in Chromium what the plain backend does', async () => {
  const [{ build }, { chromium }] = await Promise.all([import('vite'), import('playwright-core')]);
  const { output } = await build({
    configFile: false,
    logLevel: 'error',
    build: {
      write: false,
      minify: false,
      rolldownOptions: { input: join(import.meta.dirname, 'in-browser.ts') },
    },
  });
  const browser = await chromium.launch({ executablePath, args: ['--enable-unsafe-webgpu'] });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.route('**/*', (route) => {
    const chunk = output.find(({ fileName }) => route.request().url().endsWith(fileName));
    if (chunk) return route.fulfill({ contentType: 'text/javascript', body: chunk.code });
    return route.fulfill({
      contentType: 'text/html',
      body: `<script type="module" src="/${output[0].fileName}"></script>`,
    });
  });
  await page.goto('http://localhost/');
  const computeOn = (backend) => page.evaluate(`computeOn('${backend}')`);
  const [expected, found] = [await computeOn('cpu'), await computeOn('webgpu')];
  expect(found.backend).toBe('webgpu');
  expect(relativeError(found.logits, expected.logits)).toBeLessThan(1e-4);
  expect(relativeError(found.gradient, expected.gradient)).toBeLessThan(1e-4);
});

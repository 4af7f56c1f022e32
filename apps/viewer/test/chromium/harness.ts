import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from '@tomokit/testing';
import { createVolume } from '@tomokit/volume';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';

const executablePath = process.env.TOMOKIT_CHROMIUM;
const cli = join(import.meta.dirname, '../../../cli/bin/tomokit.js');
let browser;

/** A suite for the built page, which runs where TOMOKIT_CHROMIUM names the browser. */
export function describeInChromium(name, suite) {
  describe.runIf(executablePath)(name, () => {
    beforeAll(async () => {
      const { chromium } = await import('playwright-core');
      browser = await chromium.launch({ executablePath });
    });
    afterAll(() => browser?.close());
    suite();
  });
}

export const tomokit = (...words) => promisify(execFile)(process.execPath, [cli, ...words.map(String)]);

export function scratch() {
  const folder = scratchFolder();
  return (...parts) => join(folder, ...parts);
}

/** Fails the test if the page throws, breaks its content policy or asks another origin for anything. */
export async function visit(url) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 760 } });
  const faults = [];
  context.on('request', (request) => {
    const { protocol, origin } = new URL(request.url());
    if (protocol !== 'data:' && origin !== new URL(url).origin) faults.push(request.url());
  });
  context.on('weberror', (fault) => faults.push(fault.error().stack));
  context.on('console', (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(url);
  return page;
}

/** Starts `tomokit view`, through the command `before` if there is one. */
export async function serve(words, before = []) {
  const [command, ...rest] = [...before, process.execPath, cli, 'view', ...words, '--no-open'];
  const server = spawn(command, rest);
  onTestFinished(() => void server.kill('SIGKILL'));
  const url = String(await once(server.stdout, 'data')).trim();
  const stop = () => Promise.all([once(server, 'exit'), server.kill()]);
  return { server, url, port: new URL(url).port, stop };
}

export const view = async (...words) => visit((await serve(words)).url);

/** Drags files and folders from the disk onto the page, as the browser itself would. */
export async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await devtools.send('Input.dispatchDragEvent', { type, x: 400, y: 300, data });
}

export const eventually = (read) => expect.poll(read, { timeout: 60_000 });
export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const textOf = (locator) => eventually(() => locator.innerText());
export const readout = (page, name) => page.getByRole('status', { name, exact: true });

export async function shown(page, name) {
  await page.getByRole('heading', { name, exact: true }).waitFor();
  await eventually(() => page.locator('canvas[aria-busy=false]').count()).toBe(4);
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export async function downloadBy(page, button) {
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: button, exact: true }).click(),
  ]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

/** Where a pane's canvas is brightest, on the page, by its pixels alone. */
export function brightSpot(page, pane) {
  return region(page, pane)
    .locator('canvas')
    .evaluate((canvas) => {
      const { data, width } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      let [x, y, weight] = [0, 0, 0];
      for (let i = 0; i < data.length / 4; i++) {
        const bright = Math.max(0, data[4 * i] - 128);
        [x, y, weight] = [x + bright * (i % width), y + bright * Math.floor(i / width), weight + bright];
      }
      const { left, top } = canvas.getBoundingClientRect();
      return weight ? [left + x / weight + 0.5, top + y / weight + 0.5] : undefined;
    });
}

/** A vessel with a ball on it at (14, 12, 10) mm: about as small as the pipelines accept. */
export function smallHead(seed = 0) {
  const data = Int16Array.from({ length: 28 * 24 * 20 }, (_, i) => {
    const [x, y, z] = [i % 28, Math.floor(i / 28) % 24, Math.floor(i / (28 * 24))];
    const isBlood = Math.hypot(x - 14, y - 12, z - 10) < 3 || Math.hypot(y - 8, z - 10) < 1.5;
    return (isBlood ? 500 : 100) + ((i * 7 + seed) % 11);
  });
  return createVolume(data, {
    size: [28, 24, 20],
    affine: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
    space: 'RAS',
  });
}

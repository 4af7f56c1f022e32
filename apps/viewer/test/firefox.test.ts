import { readFileSync, writeFileSync } from 'node:fs';
import { parseReading } from '@tomokit/annotations';
import { writeVolume } from '@tomokit/volume-io/node';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { eventually, scratch, serve, smallHead, tomokit } from './chromium/harness.js';
import { eagerModel, expectAlike } from './detections.js';

const executablePath = process.env.TOMOKIT_FIREFOX;

/** Firefox's own traffic, beyond what Puppeteer turns off. The page's address is a number, and needs no DNS. */
const offline = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'dom.push.connection.enabled': false,
  'browser.region.network.url': '',
  'extensions.systemAddon.update.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
};

describe.runIf(executablePath)('in Firefox', () => {
  let browser;
  beforeAll(async () => {
    // Playwright drives only its own build of Firefox.
    const { launch } = await import('puppeteer-core');
    browser = await launch({
      browser: 'firefox',
      executablePath,
      extraPrefsFirefox: offline,
      env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
      defaultViewport: { width: 1200, height: 760 },
      timeout: 90_000,
    });
  });
  afterAll(() => browser?.close());

  /** Downloads go into `folder`. Fails the test if the page throws. */
  async function visit(url, folder) {
    const context = await browser.createBrowserContext({
      downloadBehavior: { policy: 'allow', downloadPath: folder },
    });
    const [page, faults] = [await context.newPage(), []];
    page.on('pageerror', (fault) => faults.push(fault));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    page.setDefaultTimeout(60_000);
    await page.goto(url);
    return page;
  }

  const textOf = (page, css) => eventually(() => page.$eval(css, (element) => element.textContent));
  const click = (page, text) => page.locator(`button::-p-text(${text})`).click();
  const shown = (page) => eventually(async () => (await page.$$('canvas[aria-busy=false]')).length).toBe(4);
  const downloaded = async (path) => {
    await eventually(() => readFileSync(path, 'utf8')).not.toBe('');
    return readFileSync(path, 'utf8');
  };

  async function mark(page) {
    const { x, y, width, height } = await (await page.$('[aria-label=Axial]')).boundingBox();
    // The scan's 28 by 24 mm fill 92% of the pane.
    const pixelsPerMm = 0.92 * Math.min(width / 28, height / 24);
    await page.keyboard.press('m');
    for (const mm of [3, -3]) await page.mouse.click(x + width / 2, y + height / 2 + mm * pixelsPerMm);
    await textOf(page, '[aria-label=Aneurysms]').toMatch(/A1(6\.[01]|5\.9) mm/);
  }

  function expectMarked(text) {
    const [{ neck, dome }, ...more] = parseReading(text).aneurysms;
    const near = (point) => point.map((mm) => expect.closeTo(mm, 0.7));
    expect([neck, dome, more]).toEqual([near([13.5, 8.5, 10]), near([13.5, 14.5, 10]), []]);
  }

  it("opens a folder's scan, draws it, and saves a mark into the folder", async () => {
    const at = scratch();
    await writeVolume(at('cohort/a.nii.gz'), smallHead());
    const page = await visit((await serve([at('cohort')])).url, at());
    await shown(page);
    const greyAt = (part) =>
      page.$eval(
        'canvas',
        (canvas, part) =>
          canvas.getContext('2d').getImageData(canvas.width * part, canvas.height / 2, 1, 1).data[0],
        part,
      );
    expect(await greyAt(0.5)).toBeGreaterThan(200);
    expect(await greyAt(0.25)).toBeLessThan(50);
    await mark(page);
    await page.hover('.surface');
    await page.mouse.wheel({ deltaY: -100 });
    await textOf(page, '[aria-label=Axial] .heading').toContain('12 / 20');
    await click(page, 'Mark as read');
    await textOf(page, '[aria-label=Cases]').toContain('1 of 1 read');
    expectMarked(readFileSync(at('cohort/tomokit-readings/a.mrk.json'), 'utf8'));
  });

  it('opens a chosen file, detects what the command does, and saves by download', async () => {
    const at = scratch();
    await writeVolume(at('a.nii.gz'), smallHead());
    writeFileSync(at('own.safetensors'), eagerModel());
    const page = await visit((await serve([])).url, at());
    await (await page.waitForSelector('header input')).uploadFile(at('a.nii.gz'), at('own.safetensors'));
    await shown(page);
    await mark(page);
    await click(page, 'Download');
    expectMarked(await downloaded(at('a.mrk.json')));
    await click(page, 'Detect aneurysms');
    const cores = await page.evaluate(() => navigator.hardwareConcurrency);
    await textOf(page, '[aria-label=Result]').toContain(cores > 1 ? 'CPU threads' : 'one CPU thread');
    await click(page, 'Download CSV');
    await tomokit('detect', at('a.nii.gz'), '--model', at('own.safetensors'), '--out', at('out'));
    expectAlike(await downloaded(at('a.detections.csv')), at('out/a/detections.csv'));
  });
});

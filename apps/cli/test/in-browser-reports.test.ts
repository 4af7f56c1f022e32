import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { formatDetectionsCsv } from '@tomokit/annotations';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';

const executablePath = process.env.TOMOKIT_CHROMIUM;

async function run(...words) {
  const { status, stderr } = await tomokit(...words);
  expect(status, stderr).toBe(0);
}

describe.runIf(executablePath)('a page that is opened from the disk', () => {
  let browser;
  beforeAll(async () => {
    const { chromium } = await import('playwright-core');
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  /** Expects a styled page that asks only for files, gets them all, and has one of each of `parts`. */
  async function expectWhole(path, ...parts) {
    const page = await browser.newPage({ offline: true });
    const faults = [];
    page.on('request', (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));
    page.on('requestfailed', (request) => faults.push(request.url()));
    // What the content policy blocks is told here.
    page.on('console', (line) => faults.push(line.text()));
    await page.goto(pathToFileURL(path).href);
    const pictures = await page.locator('img').evaluateAll((all) => all.map((one) => one.naturalWidth));
    expect(pictures).not.toContain(0);
    for (const part of parts) expect(await page.locator(part).first().isVisible(), part).toBe(true);
    expect(await page.evaluate(() => document.styleSheets[0].cssRules.length)).toBeGreaterThan(0);
    await page.close();
    expect(faults).toEqual([]);
  }

  it.each(['aneurysm', 'organs'])('is whole and needs no network, for %s', async (task) => {
    const { at } = await smallCohort(task);
    const truth = ['--truth', at('manifest.csv')];
    for (const [shift, folder] of ['a', 'b'].entries())
      for (const i of [0, 1, 2, 3]) {
        mkdirSync(at(folder, `p${i}`), { recursive: true });
        if (task === 'organs') copyFileSync(at(`organ${(i + shift) % 4}.nii.gz`), at(folder, `p${i}.nii.gz`));
        else
          writeFileSync(
            at(folder, `p${i}/detections.csv`),
            formatDetectionsCsv([{ centre: [11 + 6 * shift, 12, 10], sizeMm: 5, score: 0.9 }]),
          );
      }

    await run('evaluate', task, ...truth, '--pred', at('b'), '--out', at('scores'));
    await expectWhole(at('scores/report.html'), 'table', 'figure > svg', 'img');
    await run('evaluate', task, ...truth, '--pred', at('a'), '--out', at('other'), '--pictures', 0);
    await run('compare', at('other'), at('scores'), '--out', at('versus'));
    await expectWhole(at('versus/report.html'), 'table');
    // These tiny scans have faults, which is what the page is for.
    await tomokit('check', at('manifest.csv'), '--out', at('checked #1?'));
    await expectWhole(at('checked #1?/check.html'), 'img');
    await run('preview', task, at('manifest.csv'), '--preset', 'tiny', '--count', 2, '--out', at());
    await expectWhole(at(`preview-${task}.html`), 'img');
  });
});

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { formatReading, formatVerdicts } from '@tomokit/annotations';
import { expect, it } from 'vitest';
import { describeInChromium, downloadBy, drop, press, region, shown, textOf, view } from './harness.js';
import {
  alertOf,
  eagerModel,
  heads,
  markUp,
  newTab,
  readingIn,
  reloadWarned,
  sizes,
  status,
} from './reader.js';

const verdictsIn = (file) => JSON.parse(readFileSync(file, 'utf8')).verdicts.map(({ verdict }) => verdict);

describeInChromium('keeping marks', () => {
  it("keeps each tab's unsaved work apart, until that tab is closed", async () => {
    const at = await heads('a', 'b');
    const first = await view(at());
    await shown(first, 'a');
    await markUp(first, 3);
    await press(first, '.');
    await reloadWarned(first);
    await shown(first, 'b');

    const second = await newTab(first);
    await textOf(region(second, 'Annotation')).toContain('Another tab has unsaved work');
    await status(second).toBe('Unread');
    await press(second, ...Array(7).fill('ArrowDown'));
    await markUp(second, 2);
    await press(second, 'Control+s');
    await status(second).toBe('Unread');

    await press(first, ',');
    await sizes(first).toMatch(/A1\s+3\.0 mm.*A2\s+2\.0 mm/s);
    await first.close();
    await second.reload();
    await sizes(second).toMatch(/A1\s+3\.0 mm.*A2\s+2\.0 mm/s);
  });

  it('keeps one aneurysm that two have adjusted, and writes nothing in a conflict', async () => {
    const at = await heads('a');
    const first = await view(at());
    await shown(first, 'a');
    await markUp(first, 3);
    await press(first, 'Control+s');
    await status(first).toBe('Unread');
    const second = await newTab(first);
    await second.getByRole('button', { name: /^A1/ }).click();
    for (const [page, slices] of [
      [first, 1],
      [second, 5],
    ]) {
      await press(page, ...Array(slices).fill('ArrowUp'));
      await page.getByRole('button', { name: 'Dome to crosshair' }).click();
      await press(page, 'Control+s');
      if (page === first) await status(first).toBe('Unread');
    }
    await alertOf(second).toContain('Not saved');
    await press(second, 'Control+s');
    await status(second).toBe('Unread');
    expect(readingIn(at('tomokit-readings/a.mrk.json')).aneurysms).toHaveLength(1);

    const accepted = { centre: [3, 3, 3], sizeMm: 2, score: 0.9, verdict: 'accepted' };
    writeFileSync(at('tomokit-readings/a.verdicts.json'), formatVerdicts([accepted]));
    await second.getByRole('button', { name: 'Remove aneurysm 1' }).click();
    await press(second, 'Control+Enter');
    await sizes(second).toContain('Accepted, not yet marked');
    await status(second).toBe('Unread · unsaved');
    expect(readingIn(at('tomokit-readings/a.mrk.json'))).toMatchObject({ read: false, aneurysms: [{}] });
  });

  it('replaces damaged files, and keeps a copy of each', async () => {
    const at = await heads('a');
    mkdirSync(at('tomokit-readings'));
    for (const kind of ['mrk', 'verdicts']) writeFileSync(at(`tomokit-readings/a.${kind}.json`), '{"mark');
    const page = await view(at());
    await textOf(region(page, 'Annotation')).toMatch(/verdicts.json: .*damaged.*not shown: .*damaged/s);
    await markUp(page, 3);
    await press(page, 'Control+Enter');
    await status(page).toBe('Read: 1 aneurysm');
    expect(readingIn(at('tomokit-readings/a.mrk.json')).aneurysms).toHaveLength(1);
    expect(readFileSync(at('tomokit-readings/a.mrk.json.old1'), 'utf8')).toBe('{"mark');
  });

  it('keeps a neck without its dome, and undoes what the reader means', async () => {
    const at = await heads('a', 'b');
    const aneurysms = [4, 24].map((x) => ({ neck: [x, 12, 10], dome: [x, 12, 10 + x / 8] }));
    writeFileSync(at('a.mrk.json'), formatReading({ aneurysms, read: false }));
    const page = await view(at());
    await shown(page, 'a');
    await press(page, 'm', 'c', '.');
    await shown(page, 'b');
    expect(await reloadWarned(page)).toBe(true);
    await shown(page, 'b');
    await press(page, ',');
    await page.getByText('Now click the tip of the dome').waitFor();
    await press(page, 'ArrowUp', 'ArrowUp', 'c');
    await sizes(page).toMatch(/A3\s+2\.0 mm/);

    const chosen = () => textOf(page.getByRole('list', { name: 'Aneurysms' }).locator('.chosen'));
    await page.getByRole('button', { name: 'Remove aneurysm 1' }).click();
    await chosen().toMatch(/A2\s+2\.0 mm/);
    await press(page, 'Control+z');
    await chosen().toMatch(/A1\s+0\.5 mm/);

    await page.getByRole('button', { name: /^A3/ }).click();
    const before = await page.getByRole('list', { name: 'Aneurysms' }).innerText();
    const { x, y } = await region(page, 'Coronal').locator('.handle').last().boundingBox();
    await page.mouse.move(x + 3, y + 3);
    await page.mouse.down();
    await page.mouse.move(x + 3, y - 20);
    await sizes(page).not.toBe(before);
    await press(page, 'Control+z');
    await page.mouse.move(x + 3, y - 40);
    await page.mouse.up();
    await sizes(page).toBe(before);
    await press(page, 'Control+z');
    await sizes(page).toMatch(/^A1.*A2(?!.*A3)/s);
  });

  it("keeps a model's result, and never saves a detection as both rejected and marked", async () => {
    const at = await heads('a');
    writeFileSync(at('own.safetensors'), eagerModel());
    const page = await view(at());
    await shown(page, 'a');
    await drop(page, at('own.safetensors'));
    await page.getByRole('button', { name: 'Detect aneurysms' }).click();
    await page.getByLabel('Threshold').fill('0.4');
    await textOf(region(page, 'Result')).toMatch(/1\s+Score.*in no file/s);

    writeFileSync(at('broken.nii'), 'no scan');
    await drop(page, at('broken.nii'));
    await textOf(region(page, 'Cases')).toMatch(/broken\s+cannot be opened/);
    await press(page, ',');
    await textOf(region(page, 'Result')).toMatch(/0\.40.*1\s+Score/s);
    await page.getByLabel('Threshold').fill('0.9');
    await textOf(region(page, 'Result')).toContain('Nothing at this threshold');
    await page.getByLabel('Threshold').fill('0.4');

    await page.getByRole('button', { name: 'Reject detection 1' }).click();
    await markUp(page, 2);
    await page.getByRole('button', { name: 'Reject detection 1', pressed: false }).waitFor();
    await press(page, 'a', 'x');
    await alertOf(page).toContain('Remove A1 to reject it');
    await press(page, 'Control+s');
    await status(page).toBe('Unread');
    expect(verdictsIn(at('tomokit-readings/a.verdicts.json'))).toEqual(['accepted']);

    const isWarned = () =>
      page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));
    expect(await isWarned()).toBe(true);
    await downloadBy(page, 'Download CSV');
    expect(await isWarned()).toBe(false);
  });
});

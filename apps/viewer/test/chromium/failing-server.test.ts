import { chmodSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { formatReading, parseReading } from '@tomokit/annotations';
import { expect, it, onTestFinished } from 'vitest';
import {
  describeInChromium,
  downloadBy,
  eventually,
  press,
  region,
  serve,
  shown,
  textOf,
  visit,
} from './harness.js';
import { alertOf, heads, markUp, newTab, readingIn, sizes, status } from './reader.js';

/** Root writes anywhere, unless it gives up that right. */
const boundByPermissions = process.getuid?.() === 0 ? ['setpriv', '--bounding-set', '-dac_override'] : [];
/** With room for half a kibibyte in each file. */
const cramped = ['sh', '-c', 'ulimit -f 1; exec "$@"', 'sh'];

describeInChromium('when the server fails', () => {
  it.each([
    ['read-only', boundByPermissions, 0o555, 'permission is denied'],
    ['full', cramped, 0o755, 'file too large'],
  ])('a %s folder stays as it was, and the marks are kept', async (_, before, mode, cause) => {
    const at = await heads('a', 'b');
    const [file, text] = [at('tomokit-readings/a.mrk.json'), formatReading({ aneurysms: [], read: false })];
    mkdirSync(at('tomokit-readings'));
    writeFileSync(file, text);
    chmodSync(at('tomokit-readings'), mode);
    onTestFinished(() => chmodSync(at('tomokit-readings'), 0o755));
    const page = await visit((await serve([at()], before)).url);
    await shown(page, 'a');
    await markUp(page, 3);
    await press(page, 'Control+Enter');
    await alertOf(page).toMatch(new RegExp(`Not saved: .*a.mrk.json: cannot write it: ${cause}`));
    await textOf(region(page, 'Cases')).toMatch(/0 of 2 read\s+a\s+unsaved/);
    expect([readdirSync(at('tomokit-readings')), readFileSync(file, 'utf8')]).toEqual([['a.mrk.json'], text]);
    const { name, bytes } = await downloadBy(page, 'Download instead');
    expect([name, parseReading(String(bytes))]).toMatchObject([
      'a.mrk.json',
      { read: true, aneurysms: [{}] },
    ]);
    await page.reload();
    await status(page).toBe('Read: 1 aneurysm · unsaved');
  });

  it('says that it hangs or has stopped, and loses nothing by either', async () => {
    const at = await heads('a', 'b');
    const { server, url, stop } = await serve([at()]);
    const page = await visit(url);
    await shown(page, 'a');
    await markUp(page, 3);
    server.kill('SIGSTOP');
    await press(page, 'Control+s');
    await status(page).toBe('Unread · saving…');
    await alertOf(page).toContain('is not answering');
    server.kill('SIGCONT');
    await status(page).toBe('Unread');
    await eventually(() => page.getByRole('alert').count()).toBe(0);
    expect(readingIn(at('tomokit-readings/a.mrk.json')).aneurysms).toHaveLength(1);

    await stop();
    await press(page, 'ArrowUp', 'ArrowUp');
    await markUp(page, 2);
    await press(page, 'v');
    await textOf(region(page, '3D')).toContain('tomokit view does not answer');
    await press(page, '.');
    await textOf(page.locator('main')).toMatch(/^(?=.*tomokit view does not answer)(?=.*has stopped)/s);
    expect(await page.locator('body').innerText()).not.toMatch(/WebGL|reload/);

    const again = await newTab(page, (await serve([at()])).url);
    await sizes(again).toMatch(/A1\s+3\.0 mm.*A2\s+2\.0 mm/s);
    await textOf(page.locator('main')).toContain('was started anew');
  });
});

import { cpSync, existsSync, renameSync } from 'node:fs';
import { readDataset } from '@tomokit/datasets/node';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import {
  describeInChromium,
  press,
  region,
  scratch,
  serve,
  shown,
  smallHead,
  textOf,
  view,
  visit,
} from './harness.js';
import { heads, markUp, readingIn, sizes, status } from './reader.js';

describeInChromium('what belongs to a scan', () => {
  it("keeps a reader's unsaved marks out of another's copy, also at the same path", async () => {
    const [at, away] = [await heads('a'), scratch()];
    cpSync(at(), away('second'), { recursive: true });
    let server = await serve([at()]);
    const page = await visit(server.url);
    await shown(page, 'a');
    await markUp(page, 3);
    async function turnTo(folder) {
      await server.stop();
      server = await serve([folder, '--port', server.port]);
      await page.goto(server.url);
      await shown(page, 'a');
    }
    await turnTo(away('second'));
    await status(page).toBe('Unread');
    renameSync(at(), away('first'));
    renameSync(away('second'), at());
    await turnTo(at());
    await status(page).toBe('Unread');
    await turnTo(away('first'));
    await page.getByRole('button', { name: 'Copy its marks here' }).click();
    await sizes(page).toMatch(/A1\s+3\.0 mm/);
  });

  it("gives a reading to no scan that takes its own scan's name", async () => {
    const at = await heads('a');
    const page = await view(at());
    await shown(page, 'a');
    await markUp(page, 3);
    await press(page, 'Control+Enter');
    await status(page).toBe('Read: 1 aneurysm');
    await writeVolume(at('a.nii.gz'), { ...smallHead(), data: Float32Array.from(smallHead().data) });
    await page.reload();
    await status(page).toBe('Read: 1 aneurysm');
    expect((await readDataset(at())).cases[0].annotation).toBeDefined();

    await writeVolume(at('a.nii.gz'), smallHead(5));
    await page.reload();
    await textOf(region(page, 'Annotation')).toMatch(/Unread.*made on another scan/s);
    await textOf(region(page, 'Cases')).toContain('0 of 1 read');
    await press(page, 'Control+Enter');
    await status(page).toBe('Read: no aneurysm');
    expect((await readDataset(at())).cases[0].annotation).toBe('none');
    expect(readingIn(at('tomokit-readings/a.mrk.json.old1')).aneurysms).toHaveLength(1);
    expect(existsSync(at('tomokit-readings/a.mrk.json.old2'))).toBe(false);
  });
});

import { readFileSync } from 'node:fs';
import { distanceBetween } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { ball, scanOf, tube, union } from '../../../../packages/measurements/test/shapes.js';
import { describeInChromium, downloadBy, press, region, scratch, textOf, tomokit, view } from './harness.js';
import { readingIn, sizes, status } from './reader.js';

describeInChromium('sacs', () => {
  it('are measured as by the command, and accepting one marks its neck and dome in one step', async () => {
    const at = scratch();
    await writeVolume(at('a.nii.gz'), scanOf(union(ball(3), tube(1.8, -3.8)), { halfMm: 18 }));
    await tomokit('detect', at('a.nii.gz'), '--model', 'aneurysm-starter', '--out', at('out'));
    const page = await view(at());
    await textOf(region(page, 'Result')).toMatch(/1\s+Score.*\s6\.\d mm/s);
    await press(page, 'n');
    await textOf(page.getByLabel('Measurements')).toMatch(/neck [45]\.\d mm.*volume 1\d\d mm³/s);
    expect(await page.locator('path.length').count()).toBeGreaterThanOrEqual(6);
    const sizesIn = (csv) => String(csv).split('\n')[1].split(',').slice(5, 9).map(Number);
    expect(sizesIn((await downloadBy(page, 'Download CSV')).bytes)).toEqual(
      sizesIn(readFileSync(at('out/a/detections.csv'))).map((size) => expect.closeTo(size, 0)),
    );

    await press(page, 'a');
    await sizes(page).toMatch(/A1\s*5\.\d mm/);
    await press(page, 'Control+z');
    await status(page).toBe('Unread');
    await press(page, 'a', 'Control+Enter');
    await status(page).toBe('Read: 1 aneurysm');
    const [{ neck, dome }] = readingIn(at('tomokit-readings/a.mrk.json')).aneurysms;
    expect(distanceBetween(neck, [0, 0, -2.3])).toBeLessThan(0.5);
    expect(distanceBetween(dome, [0, 0, 3])).toBeLessThan(1.5);
  });
});

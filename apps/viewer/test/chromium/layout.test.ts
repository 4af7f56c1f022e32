import { createVolume, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { decode } from 'fast-png';
import { expect, it } from 'vitest';
import { describeInChromium, eventually, press, region, scratch, shown, smallHead, view } from './harness.js';

const widths = [1920, 1280, 1100, 950, 900, 600, 420];
const bids = [1, 2].map((run) => `sub-SITEA000001_ses-20200101_acq-tof3d_run-${run}_angio`);

/** The texts among these that touch another, or that their own box or the window cuts short. */
const clashes = (locator) =>
  locator.evaluateAll((all) =>
    all.flatMap((one) => {
      const a = one.getBoundingClientRect();
      const touches = all.some((other) => {
        const b = other.getBoundingClientRect();
        return other !== one && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      });
      const isCut =
        a.right > innerWidth || (one instanceof HTMLElement && one.scrollWidth > one.clientWidth + 1);
      return touches || isCut ? [one.textContent] : [];
    }),
  );

describeInChromium('the layout', () => {
  it('keeps "Next case" in place, and shows long names whole', async () => {
    const at = scratch();
    const names = ['a', 'b'.repeat(150), ...bids];
    for (const [i, name] of names.entries()) await writeVolume(at(`${name}.nii`), smallHead(i));
    const page = await view(at());
    await page.setViewportSize({ width: 950, height: 700 });
    await shown(page, 'a');
    const { x, y } = await page.getByRole('button', { name: 'Next case' }).boundingBox();
    for (const name of names.slice(1)) {
      await page.mouse.click(x + 8, y + 8);
      await shown(page, name);
      expect(await clashes(page.locator('.name'))).toEqual([]);
    }
    expect(await region(page, 'Cases').locator('.name').allTextContents()).toEqual(names);
  });

  it('keeps the texts of the panes and the status bar apart, and legible over white', async () => {
    const at = scratch();
    const size = [120, 100, 110];
    const data = Int16Array.from({ length: 120 * 100 * 110 }, (_, i) => 1000 + (i % 2000));
    await writeVolume(
      at('a.nii'),
      createVolume(data, {
        size,
        affine: scalingAffine([2.25, 2.25, 2.25], [-400, -400, -1400]),
        space: 'RAS',
      }),
    );
    const page = await view(at());
    await shown(page, 'a');
    await press(page, ']', ']', ']');
    await page.getByLabel('Fourth pane').selectOption('Sagittal MIP');
    for (const width of widths) {
      await page.setViewportSize({ width, height: 700 });
      await eventually(() =>
        page
          .locator('canvas')
          .first()
          .evaluate((one) => one.width === one.clientWidth),
      ).toBe(true);
      expect([width, await clashes(page.locator('.corner, .side, footer > *'))]).toEqual([width, []]);
    }

    await page.setViewportSize({ width: 1280, height: 700 });
    await page.getByLabel('Level').fill('-9000');
    await press(page, 'Enter', '+', '+', '+');
    const pane = await region(page, 'Axial').boundingBox();
    async function greyAt(x, y) {
      return decode(await page.screenshot({ clip: { x, y, width: 1, height: 1 } })).data[0];
    }
    await eventually(() => greyAt(pane.x + 1, pane.y + 1)).toBe(255);
    for (const corner of await region(page, 'Axial').locator('.corner').all()) {
      const { x, y, height } = await corner.boundingBox();
      expect(await greyAt(x + 2, y + height / 2)).toBeLessThan(70);
    }
  });
});

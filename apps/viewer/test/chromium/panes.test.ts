import { createAbdomenPhantom } from '@tomokit/phantoms';
import { createRandom, volumeOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import {
  describeInChromium,
  eventually,
  press,
  readout,
  region,
  scratch,
  shown,
  smallHead,
  textOf,
  view,
} from './harness.js';

const planes = ['Axial', 'Coronal', 'Sagittal'];

async function open(scan = smallHead()) {
  const at = scratch();
  await writeVolume(at('a.nii'), scan);
  const page = await view(at());
  await shown(page, 'a');
  return page;
}

/** Puts the pointer at these shares of a pane's width and height. */
async function point(page, pane, across, down) {
  const { x, y, width, height } = await region(page, pane).boundingBox();
  await page.mouse.move(x + across * width, y + down * height);
}

async function dragBy(page, pane, button) {
  await point(page, pane, 0.5, 0.5);
  await page.mouse.down({ button });
  await point(page, pane, 0.7, 0.6);
  await page.mouse.up({ button });
}

/** As shares of the pane's width and height. */
const crosshairIn = (page, pane) =>
  region(page, pane)
    .locator('.crosshair')
    .evaluate((path) => {
      const [{ x, y, width, height }, svg] = [path.getBBox(), path.ownerSVGElement.getBoundingClientRect()];
      return [(x + width / 2) / svg.width, (y + height / 2) / svg.height].map((share) => +share.toFixed(2));
    });
const showsCrosshair = (page, pane) =>
  eventually(async () => (await crosshairIn(page, pane)).every((share) => share >= 0 && share <= 1));
const footing = (page, pane) => region(page, pane).locator('.footing');

describeInChromium('the panes', () => {
  it('keep the crosshair in view when another is zoomed, clicked or paged', async () => {
    const page = await open();
    await point(page, 'Coronal', 0.25, 0.3);
    await page.mouse.down();
    await page.mouse.up();
    await textOf(readout(page, 'Voxel')).not.toBe('14, 12, 10');
    const before = await Promise.all(planes.map((pane) => crosshairIn(page, pane)));
    await point(page, 'Axial', 0.8, 0.8);
    await page.keyboard.down('Control');
    await page.mouse.wheel(0, -1000);
    await page.keyboard.up('Control');
    await showsCrosshair(page, 'Axial').toBe(false);
    for (const i of [1, 2]) expect(await crosshairIn(page, planes[i])).toEqual(before[i]);

    const away = await crosshairIn(page, 'Axial');
    await press(page, 'PageDown');
    for (const pane of planes.slice(1)) await showsCrosshair(page, pane).toBe(true);
    expect(await crosshairIn(page, 'Axial')).toEqual(away);

    await press(page, '1');
    await dragBy(page, 'Axial', 'left');
    await press(page, '1');
    await shown(page, 'a');
    for (const pane of planes) await showsCrosshair(page, pane).toBe(true);
  });

  it('get the arrow keys after a menu or slider is clicked, but not after Tab', async () => {
    const page = await open();
    const [slab, voxel] = [page.getByLabel('Slab'), readout(page, 'Voxel')];
    await slab.click();
    await press(page, 'ArrowDown', 'Enter', 'ArrowUp');
    await textOf(voxel).toBe('14, 12, 11');
    expect(await slab.inputValue()).toBe('5');

    await page.getByLabel('Level').click();
    await press(page, 'Tab', 'ArrowDown');
    expect([await slab.inputValue(), await voxel.innerText()]).toEqual(['10', '14, 12, 11']);
    await textOf(region(page, 'Axial')).toContain('MIP 11 mm');
    await press(page, 'Escape', 'ArrowUp');
    await textOf(voxel).toBe('14, 12, 12');

    await press(page, 'v');
    await page.getByRole('slider').click();
    const from = await page.getByRole('slider').inputValue();
    await press(page, 'ArrowUp');
    await textOf(voxel).toBe('14, 12, 13');
    expect(await page.getByRole('slider').inputValue()).toBe(from);
  });

  it('use the window that the fields show', async () => {
    const page = await open();
    const width = page.getByLabel('Width');
    for (const [typed, key] of [
      ['250', 'Enter'],
      ['0', 'Enter'],
      ['-5', 'Tab'],
      ['', 'Enter'],
      ['70', 'Escape'],
    ]) {
      await width.fill(typed);
      await width.press(key);
      await eventually(() => width.inputValue()).toBe('250');
      await textOf(footing(page, 'Axial')).toContain('W 250');
    }
    await press(page, '4');
    await eventually(() => width.inputValue()).not.toBe('250');
    await width.fill('123');
    await width.press('Enter');
    await textOf(footing(page, 'MIP')).toContain('W 123');
  });

  it("are reset by Fit, with the MIP's window and the 3D view", async () => {
    const page = await open();
    const fit = () => page.getByRole('button', { name: 'Fit' }).click();
    const usual = await footing(page, 'MIP').innerText();
    await dragBy(page, 'MIP', 'right');
    await textOf(footing(page, 'MIP')).not.toBe(usual);
    await fit();
    await textOf(footing(page, 'MIP')).toBe(usual);

    await press(page, 'v');
    const drawn = () => region(page, '3D').locator('.surface svg').innerHTML();
    const [facing, from] = [await drawn(), await footing(page, '3D').innerText()];
    await dragBy(page, '3D', 'left');
    await page.mouse.wheel(0, 200);
    await page.getByRole('slider').press('End');
    await eventually(drawn).not.toBe(facing);
    await textOf(footing(page, '3D')).not.toBe(from);
    await fit();
    await eventually(drawn).toBe(facing);
    await textOf(footing(page, '3D')).toBe(from);
  });

  it('give HU for a CT, and none for an MR with negative values', async () => {
    const ct = await open(createAbdomenPhantom(createRandom(1), { spacingMm: [8, 8, 8] }).scan);
    await textOf(ct.locator('footer')).toMatch(/Value -?\d+ HU/);
    const head = smallHead();
    const mr = await open(
      volumeOn(
        head,
        head.data.map((value) => value - 200),
      ),
    );
    await textOf(readout(mr, 'Value')).toMatch(/^3\d\d$/);
    expect(await mr.locator('footer').innerText()).not.toContain('HU');
  });
});

import { mkdirSync, writeFileSync } from 'node:fs';
import { formatDetectionsCsv, parseSpheres } from '@tomokit/annotations';
import { dataPath, describeWithData, dicomSlices, saveDicom } from '@tomokit/testing';
import { createVolume, distanceBetween } from '@tomokit/volume';
import { encodeVolume } from '@tomokit/volume-io';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import {
  brightSpot,
  describeInChromium,
  downloadBy,
  drop,
  eventually,
  press,
  readout,
  region,
  scratch,
  shown,
  smallHead,
  textOf,
  tomokit,
  view,
} from './harness.js';

describeInChromium('looking', () => {
  it('gives the world point of a voxel clicked in an oblique, sheared scan with swapped axes', async () => {
    const at = scratch();
    const affine = [0.2, -0.75, 0.1, 31, 0.3, 0.25, -1.1, -12, 0.9, 0.1, 0.45, 57, 0, 0, 0, 1];
    const data = new Int16Array(22 * 30 * 18);
    data[16 + 22 * (5 + 30 * 4)] = 1000;
    // Voxel (16, 5, 4), worked out by hand. It is right of, before and above the middle.
    const world = [30.85, -10.35, 73.7];
    await writeVolume(at('oblique.nrrd'), createVolume(data, { size: [22, 30, 18], affine, space: 'RAS' }));
    const page = await view();
    await drop(page, at('oblique.nrrd'));
    await shown(page, 'oblique');
    await page.getByLabel('Window').selectOption('Full range');

    await page.mouse.click(...(await brightSpot(page, 'MIP')));
    await textOf(readout(page, 'Voxel')).toBe('16, 5, 4');
    await textOf(readout(page, 'Value')).toBe('1000');
    for (const pane of ['Axial', 'Coronal', 'Sagittal']) {
      await eventually(() => brightSpot(page, pane)).toBeTruthy();
      const [[x, y], box] = [await brightSpot(page, pane), await region(page, pane).boundingBox()];
      expect([x < box.x + box.width / 2, y < box.y + box.height / 2]).toEqual([true, true]);
      await press(page, 'm');
      await page.mouse.click(x, y);
      await page.mouse.click(x + 30, y);
      await press(page, 'Escape');
      await page.mouse.click(...(await brightSpot(page, 'MIP')));
      await textOf(readout(page, 'Voxel')).toBe('16, 5, 4');
    }
    const aneurysms = parseSpheres(String((await downloadBy(page, 'Download')).bytes));
    expect(aneurysms).toHaveLength(3);
    for (const { neck } of aneurysms) expect(distanceBetween(neck, world)).toBeLessThan(0.1);
  });

  it('draws in 3D where its overlay says', async () => {
    const at = scratch();
    const data = Int16Array.from({ length: 24 ** 3 }, (_, i) =>
      Math.hypot((i % 24) - 17, (Math.floor(i / 24) % 24) - 8, Math.floor(i / 24 ** 2) - 15) < 1.9 ? 1000 : 0,
    );
    const affine = [0.95, -0.3, 0, 40, 0.3, 0.95, 0.3, -20, 0, -0.2, 1.5, 9, 0, 0, 0, 1];
    await writeVolume(at('ball.nii'), createVolume(data, { size: [24, 24, 24], affine, space: 'RAS' }));
    const page = await view();
    await drop(page, at('ball.nii'));
    await shown(page, 'ball');
    await page.mouse.click(...(await brightSpot(page, 'MIP')));
    await textOf(readout(page, 'Value')).toBe('1000');
    await press(page, 'ArrowUp', 'v');
    const mark = await region(page, '3D').locator('.crosshair').boundingBox();
    await press(page, 'h');
    const clip = { x: mark.x + mark.width / 2 - 4, y: mark.y + mark.height / 2 - 4, width: 8, height: 8 };
    const [there, beside] = [
      await page.screenshot({ clip }),
      await page.screenshot({ clip: { ...clip, x: clip.x + 60 } }),
    ];
    const { decode } = await import('fast-png');
    const reds = (png) => decode(png).data.filter((_, i) => i % decode(png).channels === 0);
    expect(Math.min(...reds(there))).toBeGreaterThan(50);
    expect(Math.max(...reds(beside))).toBe(0);
  });

  it('opens a DICOM folder, and offers its series if there are two', async () => {
    const at = scratch();
    saveDicom(at('study'), [
      ...dicomSlices([0, 2, 4, 6, 8]),
      ...dicomSlices([0, 1, 2, 3, 4, 5, 6], { number: 7 }),
    ]);
    const page = await view();
    await drop(page, at('study'));
    await textOf(page.getByRole('alert')).toContain('2 DICOM volumes');
    await page.getByRole('button', { name: 'Open series 7' }).click();
    await textOf(page.locator('footer')).toContain('3×2×7 at 0.5×0.8×1 mm');
    expect(await page.content()).not.toMatch(/Quixote|MRN0042/);
  });

  it('offers a value for NaN voxels', async () => {
    const at = scratch();
    const head = smallHead();
    const bytes = Buffer.from(
      await encodeVolume({ ...head, data: Float32Array.from(head.data) }, { compress: false }),
    );
    bytes.writeFloatLE(NaN, bytes.length - 4);
    writeFileSync(at('masked.nii'), bytes);
    const page = await view(at());
    await page.getByRole('button', { name: 'Show them as 0' }).click();
    await shown(page, 'masked');
    await textOf(page.locator('footer')).toContain('28×24×20');
  });

  describeWithData('with real files', () => {
    it('decodes JPEG 2000 as Node does', async () => {
      const folder = dataPath('formats/dicom/abdomen-jpeg2000/dicom');
      const page = await view();
      await drop(page, folder);
      await shown(page, 'dicom');
      const { data, size } = await readVolume(folder);
      const [x, y, z] = (await readout(page, 'Voxel').innerText()).split(', ').map(Number);
      await textOf(readout(page, 'Value')).toBe(`${data[x + size[0] * (y + size[1] * z)]}`);
    });
  });

  it('keeps a hostile file name as text, and says why a file cannot be opened', async () => {
    const at = scratch();
    const [name, likeUrl] = [`<img src=x onerror="document.title='hit'">`, "a #1%41 &amp; 'b'"];
    await writeVolume(at('cohort', `${likeUrl}.nii.gz`), smallHead(1));
    await writeVolume(at('cohort', `${name}.nii.gz`), smallHead());
    writeFileSync(at(`${name}2.nii`), 'no scan');
    const page = await view(at('cohort'));
    await region(page, 'Cases').getByText(likeUrl, { exact: true }).click();
    await shown(page, likeUrl);
    await drop(page, at('cohort', `${name}.nii.gz`));
    await shown(page, `${name} (2)`);
    await drop(page, at(`${name}2.nii`));
    await textOf(page.getByRole('alert')).toContain(`${name}2.nii: `);
    expect([await page.locator('img').count(), await page.title()]).toEqual([0, 'tomokit viewer']);
  });

  it("steps through an evaluation's misses and false positives", async () => {
    const at = scratch();
    const found = {
      a: [],
      b: [
        { centre: [14, 12, 10], sizeMm: 5, score: 0.9 },
        { centre: [4, 8, 10], sizeMm: 3, score: 0.75 },
      ],
    };
    for (const [name, detections] of Object.entries(found)) {
      await writeVolume(at(`${name}.nii.gz`), smallHead(detections.length));
      mkdirSync(at('results', name), { recursive: true });
      writeFileSync(at('results', name, 'detections.csv'), formatDetectionsCsv(detections));
    }
    writeFileSync(at('points.csv'), 'x,y,z\n14,9,10\n14,15,10\n');
    writeFileSync(
      at('manifest.csv'),
      'case,image,annotation\na,a.nii.gz,points.csv\nb,b.nii.gz,points.csv\n',
    );
    await tomokit(
      'evaluate',
      'aneurysm',
      '--truth',
      at('manifest.csv'),
      '--pred',
      at('results'),
      '--out',
      at('scores'),
    );
    const [served, dropped] = [await view(at()), await view()];
    await drop(dropped, at());
    await region(dropped, 'Mistakes').getByRole('button', { name: 'Next in this list' }).click();
    for (const page of [served, dropped]) {
      for (const [key, name, label, position] of [
        ['Shift', 'a', 'miss', '14.0, 12.0, 10.0'],
        ['ArrowRight', 'b', 'false positive', '4.0, 8.0, 10.0'],
        ['ArrowLeft', 'a', 'miss', '14.0, 12.0, 10.0'],
      ]) {
        await press(page, key);
        await shown(page, name);
        await textOf(readout(page, 'Position')).toBe(position);
        expect(await region(page, 'Axial').locator('.mistake').textContent()).toBe(label);
      }
      await page.getByRole('button', { name: 'Previous in this list' }).click();
      await shown(page, 'b');
      await textOf(region(page, 'Mistakes')).toContain('2 / 2');
    }
    await served.reload();
    await shown(served, 'b');
    await textOf(region(served, 'Mistakes')).toContain('2 / 2');
  });
});

import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { readDataset } from '@tomokit/datasets/node';
import { dicomSegmentation, dicomSlices, dicomStructureSet, saveDicom } from '@tomokit/testing';
import { labelMapOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import {
  describeInChromium,
  downloadBy,
  drop,
  press,
  region,
  scratch,
  shown,
  smallHead,
  textOf,
  view,
} from './harness.js';
import { alertOf, markUp, status } from './reader.js';

const heights = (count) => Array.from({ length: count }, (_, z) => z);
const ballOf = (scan) =>
  labelMapOn(
    scan,
    Uint8Array.from(scan.data, (value) => 2 * (value > 300)),
  );

describeInChromium('dropped cases', () => {
  it('are told apart where their files have one name, and take no reading of another scan', async () => {
    const at = scratch();
    for (const i of [1, 2]) await writeVolume(at(`${i}/ct.nii`), smallHead(i));
    const page = await view();
    await drop(page, at('1/ct.nii'));
    await shown(page, 'ct');
    await markUp(page, 3);
    const { name, bytes } = await downloadBy(page, 'Mark as read');
    writeFileSync(at(name), bytes);
    await drop(page, at('2/ct.nii'), at(name));
    await shown(page, 'ct (2)');
    await textOf(region(page, 'Annotation')).toContain('made on another scan');
    await status(page).toBe('Unread');
    expect(await page.getByRole('button', { name: /^A1/ }).count()).toBe(0);
    await drop(page, at('1/ct.nii'), at(name));
    await shown(page, 'ct');
    await status(page).toBe('Read: 1 aneurysm');
    await textOf(region(page, 'Cases')).toMatch(/1 of 2 read\s+ct\s+read\s+ct \(2\)\s+unread/);
  });

  it("of DICOM download under the commands' pseudonyms, and offer their other series", async () => {
    const at = scratch();
    saveDicom(at('all/Quixote/DICOM'), dicomSlices(heights(9)));
    const second = { study: '2.25.2', id: 'other', slope: 2 };
    const [thin, thick] = [7, 5].map((count) => dicomSlices(heights(count), { ...second, number: count }));
    saveDicom(at('Panza/DICOM'), [...thin, ...thick]);
    const page = await view();
    await drop(page, at('all/Quixote'));
    await shown(page, 'Quixote/DICOM');
    await markUp(page, 2);
    const { name, bytes } = await downloadBy(page, 'Mark as read');
    expect(name + bytes).not.toMatch(/Quixote|DICOM/);
    mkdirSync(at('all/tomokit-readings'));
    writeFileSync(at('all/tomokit-readings', name), bytes);
    const { cases } = await readDataset(at('all'));
    expect(cases).toMatchObject([{ annotation: at('all/tomokit-readings', name) }]);

    await drop(page, at('Panza'));
    await page.getByRole('button', { name: 'Open series 7' }).click();
    await shown(page, 'Panza/DICOM');
    await page.getByLabel('Series').selectOption('5');
    await textOf(page.locator('footer')).toContain('3×2×5');
    await press(page, ',');
    await shown(page, 'Quixote/DICOM');
    await press(page, '.');
    await textOf(page.locator('footer')).toContain('3×2×5');

    await drop(page, at('all'));
    await shown(page, 'all/Quixote/DICOM');
    await status(page).toBe('Read: 1 aneurysm');
  });

  it('show DICOM labels on the series that their UIDs name', async () => {
    const at = scratch();
    const frames = [
      [1, 1, [1, 1, 1, 0, 0, 0]],
      [2, 1, [0, 1, 0, 0, 0, 0]],
    ];
    saveDicom(at('study'), [...dicomSlices([0, 1, 2]), dicomSegmentation(['liver', 'cyst'], frames)]);
    const outline = {
      spleen: [
        [
          [-5.2, 6.8, 2],
          [-3.5, 6.8, 2],
          [-5.2, 8.5, 2],
        ],
      ],
    };
    saveDicom(at('Quixote'), [dicomStructureSet(outline)]);
    saveDicom(at('other'), dicomSlices([0, 1, 2], { study: '2.25.9' }));
    const page = await view();
    await drop(page, at('study'));
    await textOf(region(page, 'Result')).toMatch(/liver.*cyst.*From DICOM labels/is);
    await drop(page, at('Quixote'));
    await textOf(region(page, 'Result')).toMatch(/spleen/i);
    await drop(page, at('other'));
    await shown(page, 'other');
    await drop(page, at('Quixote'));
    await alertOf(page).toContain('another scan');
  });

  it('show a label map on its scan, whatever it is called', async () => {
    const at = scratch();
    const head = smallHead();
    await writeVolume(at('set/images/a.nii.gz'), head);
    await writeVolume(at('set/labels/a.nii.gz'), ballOf(head));
    await writeVolume(at('far_seg.nii.gz'), ballOf({ ...head, affine: head.affine.with(3, 5) }));
    await writeVolume(at('b.nii.gz'), smallHead(1));
    await writeVolume(at('c.nii.gz'), smallHead(2));
    for (const name of ['mine', 'yours']) cpSync(at('set/labels/a.nii.gz'), at(`${name}.nii.gz`));
    const page = await view();
    const result = () => textOf(region(page, 'Result'));
    await drop(page, at('set'));
    await result().toMatch(/Label 2.*From a\.nii\.gz/s);
    await drop(page, at('b.nii.gz'));
    await shown(page, 'b');
    await drop(page, at('far_seg.nii.gz'));
    await alertOf(page).toContain('not on the grid');
    await drop(page, at('mine.nii.gz'));
    await result().toContain('From mine.nii.gz');
    await drop(page, at('yours.nii.gz'), at('c.nii.gz'));
    await result().toContain('From yours.nii.gz');
    await press(page, ',');
    await result().toContain('From mine.nii.gz');
    await textOf(region(page, 'Cases')).toContain('0 of 3 read');
  });
});

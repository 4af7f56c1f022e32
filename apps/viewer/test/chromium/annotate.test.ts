import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { formatReading, parseReading } from '@tomokit/annotations';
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
  tomokit,
  view,
} from './harness.js';
import { sizes, status } from './reader.js';

const curve = {
  type: 'Curve',
  name: 'centre line',
  coordinateSystem: 'LPS',
  controlPoints: [1, 2, 3].map((x) => ({ position: [-x, -8, 10] })),
};

/** Clicks the neck below the axial pane's middle and the dome above it. Gives the dome's pixel. */
async function mark(page) {
  const { x, y, width, height } = await region(page, 'Axial').boundingBox();
  // The scan's 28 by 24 mm fill 92% of the pane.
  const pixelsPerMm = 0.92 * Math.min(width / 28, height / 24);
  const dome = [x + width / 2, y + height / 2 - 3 * pixelsPerMm];
  await press(page, 'm');
  await page.mouse.click(dome[0], y + height / 2 + 3 * pixelsPerMm);
  await page.mouse.click(...dome);
  await sizes(page).toMatch(/A1\s+6\.0 mm/);
  return dome;
}

describeInChromium('annotating', () => {
  it('marks, adjusts, survives a reload, keeps other markups, and leaves a folder to train on', async () => {
    const at = scratch();
    for (const [i, name] of ['a', 'b', 'c', 'd'].entries())
      await writeVolume(at('cohort', `${name}.nii.gz`), smallHead(i));
    const file = at('cohort/a.mrk.json');
    writeFileSync(file, formatReading({ aneurysms: [], read: false }, JSON.stringify({ markups: [curve] })));
    const page = await view(at('cohort'));
    await shown(page, 'a');
    const [x, y] = await mark(page);
    await page.mouse.down();
    await page.mouse.move(x, y - 26, { steps: 3 });
    await page.mouse.up();
    await sizes(page).toMatch(/A1\s+8\.\d mm/);
    await press(page, 'Control+z');
    await sizes(page).toMatch(/A1\s+6\.0 mm/);

    await page.reload();
    await sizes(page).toMatch(/A1\s+6\.0 mm/);
    await status(page).toBe('Unread · unsaved');
    expect(parseReading(readFileSync(file, 'utf8')).aneurysms).toEqual([]);

    await press(page, 'Control+Enter');
    await shown(page, 'b');
    const { aneurysms, read, others } = parseReading(readFileSync(file, 'utf8'));
    expect([aneurysms.length, read, others]).toEqual([1, true, [curve]]);
    expect(aneurysms[0].neck).toEqual([13.5, 8.5, 10].map((mm) => expect.closeTo(mm, 0.7)));

    // However late the second click of a double click comes, it does not pass the next case as healthy.
    await page.getByRole('button', { name: 'Mark as read: no aneurysm' }).click();
    await shown(page, 'c');
    await page
      .getByRole('button', { name: 'Mark as read: no aneurysm' })
      .dispatchEvent('click', { detail: 2 });
    await mark(page);
    await press(page, 'Control+s');
    await status(page).toBe('Unread');
    await press(page, '.');
    await shown(page, 'd');
    await textOf(region(page, 'Cases')).toMatch(
      /2 of 4 read\s+a\s+read\s+b\s+read\s+c\s+unread\s+d\s+unread/,
    );
    expect(readdirSync(at('cohort/tomokit-readings'))).toEqual(['b.mrk.json', 'c.mrk.json']);

    const { stdout } = await tomokit(
      'train',
      'aneurysm',
      at('cohort'),
      '--preset',
      'tiny',
      '--steps',
      1,
      '--out',
      at('run'),
      '--json',
    );
    expect(JSON.parse(stdout)).toMatchObject({ cases: 2, unread: ['c', 'd'], steps: 1 });
  });

  it('asks before a case is healthy in place of an unseen annotation, and goes round to what is unread', async () => {
    const at = scratch();
    for (const [i, name] of [...'abc'].entries()) await writeVolume(at(`${name}.nii.gz`), smallHead(i));
    writeFileSync(at('b.csv'), 'x,y,z\n-14,-9,10\n-14,-15,10\n');
    writeFileSync(
      at('c.mrk.json'),
      formatReading({ aneurysms: [{ neck: [-9, 0, 0], dome: [-5, 0, 0] }], read: true }),
    );
    const page = await view(at());
    await shown(page, 'a');
    await press(page, '.', '.');
    await sizes(page).toContain('outside the scan');
    await press(page, ',');
    await textOf(region(page, 'Annotation')).toMatch(/not shown: .*outside the scan/);
    page.once('dialog', (question) => question.dismiss());
    await press(page, 'Control+Enter');
    await status(page).toBe('Unread');
    page.once('dialog', (question) => question.accept());
    await press(page, 'Control+Enter');
    await shown(page, 'a');
    expect(readdirSync(at('tomokit-readings'))).toEqual(['b.mrk.json']);
  });

  it('does not save over what someone else has saved meanwhile', async () => {
    const at = scratch();
    await writeVolume(at('a.nii.gz'), smallHead());
    const page = await view(at());
    await shown(page, 'a');
    await mark(page);
    const theirs = formatReading({ aneurysms: [{ neck: [2, 8, 10], dome: [5, 8, 10] }], read: false });
    const file = at('tomokit-readings/a.mrk.json');
    mkdirSync(at('tomokit-readings'));
    writeFileSync(file, theirs);
    await press(page, 'Control+s');
    await textOf(page.getByRole('alert')).toContain('the file has changed');
    expect(readFileSync(file, 'utf8')).toBe(theirs);
    await press(page, 'Control+s');
    await status(page).toBe('Unread');
    expect(parseReading(readFileSync(file, 'utf8')).aneurysms).toHaveLength(2);
  });

  it("downloads a dropped scan's work, and gives a draft back to that scan alone", async () => {
    const at = scratch();
    await writeVolume(at('one/tof.nii.gz'), smallHead(1));
    await writeVolume(at('two/tof.nii.gz'), smallHead(2));
    await writeVolume(at('moved/tof.nii.gz'), { ...smallHead(1), affine: smallHead().affine.with(3, 5) });
    writeFileSync(at('one/tof.mrk.json'), JSON.stringify({ markups: [curve] }));
    const page = await view();
    await drop(page, at('one'));
    await shown(page, 'tof');
    await mark(page);
    await page.reload();
    await drop(page, at('two'));
    await status(page).toBe('Unread');
    await drop(page, at('one'));
    await status(page).toBe('Unread · unsaved');
    await drop(page, at('moved'));
    await status(page).toBe('Unread');
    await drop(page, at('one'));
    await status(page).toBe('Unread · unsaved');
    const { name, bytes } = await downloadBy(page, 'Mark as read');
    expect(name).toBe('one-tof.mrk.json');
    expect(parseReading(String(bytes))).toMatchObject({ read: true, aneurysms: [{}], others: [curve] });
  });
});

import { copyFileSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createHeadPhantom } from '@tomokit/phantoms';
import { largestDifference, scratchFolder } from '@tomokit/testing';
import { createRandom, cropVolume } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

const head = createHeadPhantom(createRandom(1), {
  spacingMm: [1, 1, 2],
  fieldOfViewMm: [100, 110, 20],
  aneurysms: 0,
}).scan;

async function filesFor(volume) {
  const folder = scratchFolder();
  const [scan, out, mask] = ['scan.nii', 'out.nii.gz', 'mask.nii'].map((name) => join(folder, name));
  await writeVolume(scan, volume);
  return { scan, out, mask };
}

describe('tomokit skullstrip', () => {
  it('writes the masked scan and the mask, and reports the volume kept', async () => {
    const { scan, out, mask } = await filesFor(head);
    const { status, stdout } = await tomokit(
      'skullstrip',
      scan,
      '--out',
      out,
      '--mask',
      mask,
      '--json',
      '--threads',
      1,
    );
    const [stripped, kept] = await Promise.all([readVolume(out), readVolume(mask)]);
    expect([status, JSON.parse(stdout).cut]).toEqual([0, true]);
    expect(JSON.parse(stdout).keptMl).toBeCloseTo(kept.data.filter(Boolean).length * 0.002);
    expect(
      largestDifference(
        stripped.data,
        head.data.map((value, i) => value * kept.data[i]),
      ),
    ).toBe(0);
    expect(stripped.affine).toEqual((await readVolume(scan)).affine);
  });

  it("does not write over a detached header's voxels", async () => {
    const { scan, out } = await filesFor(head);
    await writeVolume(`${out}.nhdr`, head);
    copyFileSync(`${out}.nhdr`, `${scan}.nhdr`);
    expect(await tomokit('skullstrip', `${scan}.nhdr`, '--out', `${out}.nhdr`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('.nhdr.raw: this is an input'),
    });
  });

  it('says so when there is no skull', async () => {
    const crop = cropVolume(head, { start: [30, 30, 0], size: [40, 40, 10] });
    const { scan, out } = await filesFor(crop);
    const { status, stderr } = await tomokit('skullstrip', scan, '--out', out, '--threads', 1);
    expect([status, largestDifference((await readVolume(out)).data, crop.data)]).toEqual([0, 0]);
    expect(stderr).toContain('no skull was found');
  });

  it('writes nothing over its input, over its other output, or under a name of no format', async () => {
    const { scan, out, mask: link } = await filesFor(head);
    symlinkSync(scan, link);
    const before = readFileSync(scan);
    for (const words of [
      [scan],
      [link],
      [out, '--mask', scan],
      [out, '--mask', out],
      [out, '--mask', `${out}.png`],
    ])
      expect((await tomokit('skullstrip', scan, '--out', ...words)).status).toBe(2);
    expect([before.equals(readFileSync(scan)), existsSync(out)]).toEqual([true, false]);
  });
});

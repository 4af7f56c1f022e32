import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dicomSlices } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { decodeFiles } from '../src/browser.js';
import { decodeDicom } from '../src/dicom.js';
import { readVolume } from '../src/node.js';

const fixture = (name: string) => join(import.meta.dirname, 'fixtures/formats', name);
const dropped = (...names) => names.map((name) => new File([readFileSync(fixture(name))], name));

it.each([['zipped.nrrd'], ['zipped-pair.mhd', 'zipped-pair.zraw'], ['analyze.img', 'analyze.hdr']])(
  'reads a dropped %s as from disk',
  async (...names) => {
    const files = [...dropped(...names), new File(['x'], `._${names[0]}`)];
    expect(await decodeFiles(files)).toEqual(await readVolume(fixture(names[0])));
  },
);

it('takes the series, not the mask beside it', async () => {
  const slices = dicomSlices([0, 1, 2], () => ({}));
  const files = [...dropped('plain.nrrd'), ...slices.map((bytes, i) => new File([bytes], `IM${i}`))];
  expect(await decodeFiles(files)).toEqual(await decodeDicom(slices));
});

it('says what is amiss', async () => {
  await expect(decodeFiles([])).rejects.toThrow('no scan');
  await expect(decodeFiles(dropped('plain.nrrd', 'plain.mha'))).rejects.toThrow('2 scans');
  await expect(decodeFiles(dropped('zipped-pair.mhd'))).rejects.toThrow(
    'zipped-pair.mhd: this is only a header',
  );
  await expect(decodeFiles([new File(['PK'], 'a.zip')])).rejects.toThrow('a.zip: this is an archive');
});

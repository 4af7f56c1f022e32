import { renameSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { readVolume, shownNames } from '../src/node.js';

const saved = (name, fields = {}) => saveDicom(join(scratchFolder(), name), dicomSlices([0, 2, 4], fields));

it.each(['liver', 'Kikhot_Dzhein', '山田太郎', 'สมชาย', '3.2.61', '42'])(
  'a series in a folder %s has the same pseudonym, and nothing of its path',
  async (name) => {
    // The first 12 digits of sha256sum over the study's UID, the patient's ID and the series' UID.
    const pseudonym = 'case-bb2ad8d259cb';
    for (const path of [saved(name), join(saved(name), 'IM2')])
      expect(await shownNames(path)).toEqual({ path: pseudonym, name: pseudonym, pseudonym });
  },
);

it('series whose UIDs were blanked are told apart by content, wherever they lie', async () => {
  const blank = { study: undefined, series: undefined, uid: undefined, name: '', id: '' };
  const paths = [saved('a', blank), saved('b', blank), saved('a', { ...blank, pixels: [9, 9, 9, 9, 9, 9] })];
  const [first, copy, other] = await Promise.all(paths.map(async (path) => (await shownNames(path)).name));
  expect(copy).toBe(first);
  expect(other).not.toBe(first);
});

it('other formats keep their names, even when they are missing', async () => {
  expect(await shownNames('gone/a.nii.gz')).toEqual({ path: 'gone/a.nii.gz', name: 'a' });
});

it('an error names no patient, whatever is damaged or missing', async () => {
  const folder = saved('Yamada/ct');
  for (const i of [1, 2, 3]) renameSync(join(folder, `IM${i}`), join(folder, `Yamada.${i}.dcm`));
  truncateSync(join(folder, 'Yamada.1.dcm'), 170);
  writeFileSync(join(folder, '../Yamada'), '');
  const paths = ['.', 'Yamada.1.dcm', 'Yamada.2.dcm', 'Yamada.4.dcm', '../Yamada', '../unmounted'];
  for (const path of paths) {
    const error = await readVolume(join(folder, path)).catch((error) => error);
    expect(error.name).toBe('TomokitError');
    expect(inspect(error)).not.toMatch(/yamada/i);
  }
  await expect(readVolume(folder)).rejects.toMatchObject({ file: (await shownNames(folder)).name });
});

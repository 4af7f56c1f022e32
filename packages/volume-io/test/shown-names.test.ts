import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { readVolume, shownNames } from '../src/node.js';

const latin1 = (name) => ({ characterSet: 'ISO_IR 100', name });

it.each([
  ['QUIXOTE_JANE', {}],
  ['DonQuixote2', {}],
  ['ct-mrn0042', {}],
  ['Li01', { name: 'Li^Wu' }],
  ['Hélène', latin1('Roy^Hélène')],
  ['Hélène'.normalize('NFD'), { name: 'ROY^HELENE' }],
  ['HELENE', latin1('Roy^Hélène')],
  ['Mueller', latin1('Müller^Jo')],
  ['Иван', { characterSet: 'ISO_IR 144', name: '\xb8\xd2\xd0\xdd' }],
])('a folder named %s after its patient gets a pseudonym', async (name, fields) => {
  const root = scratchFolder();
  const shown = await shownNames(saveDicom(join(root, name), dicomSlices([0, 2, 4], fields)));
  expect(shown.name).toMatch(/^case-[\da-f]{12}$/);
  expect(shown).toEqual({ path: join(root, '*'), name: shown.name, pseudonym: shown.name });
});

it('other names are kept', async () => {
  const root = scratchFolder();
  const path = saveDicom(join(root, 'liver'), dicomSlices([0, 2, 4], { name: 'Li^Wu' }));
  expect(await shownNames(path)).toEqual({ path, name: 'liver' });
  const inner = saveDicom(join(root, 'Quixote/liver'), dicomSlices([0, 2, 4]));
  expect(await shownNames(inner)).toMatchObject({ path: join(root, '*/liver'), name: 'liver' });
});

it('an error names no patient, even if the file that was asked for has lost its header', async () => {
  const root = scratchFolder();
  const folder = saveDicom(join(root, 'Quixote/ct'), dicomSlices([0, 2, 4]));
  truncateSync(join(folder, 'IM1'), 170);
  for (const path of [folder, join(folder, 'IM1'), join(folder, 'IM2')]) {
    const error = await readVolume(path).catch((error) => error);
    expect(error.message).toContain(join(root, '*/ct'));
    expect(inspect(error)).not.toMatch(/quixote/i);
  }
});

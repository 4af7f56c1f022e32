import { renameSync, writeFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { createVolume, scalingAffine } from '@tomokit/volume';
import { expect, it, vi } from 'vitest';
import { listDicomSeries, readVolume, writeVolume } from '../src/node.js';
import { readText } from '../src/node/internal.js';
import { writeFileAtomically } from '@tomokit/volume/node/internal';

vi.mock('node:fs/promises', { spy: true });

const failure = (code) => Object.assign(new Error(code), { code });
const volume = createVolume(Int16Array.of(1, 2), {
  size: [2, 1, 1],
  affine: scalingAffine([1, 1, 1]),
  space: 'RAS',
});

it("reads the text that PowerShell's > writes", async () => {
  const path = join(scratchFolder(), 'settings.yaml');
  writeFileSync(path, '\uFEFFname: Zoë 病\r\n', 'utf16le');
  expect(await readText(path)).toBe('name: Zoë 病\r\n');
});

it.each([
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
])('finds the voxels that a header names in %s, once a copy has stored them in %s', async (named, stored) => {
  const folder = scratchFolder();
  const header = (form) => join(folder, 'Zoë.mhd'.normalize(form));
  await writeVolume(header(named), volume);
  for (const ending of ['', '.raw']) renameSync(header(named) + ending, header(stored) + ending);
  expect((await readVolume(header(stored))).data).toEqual(volume.data);
});

it('leaves out what systems keep at the top of a disk', async () => {
  const disk = scratchFolder();
  const folders = ['scan', '$RECYCLE.BIN', '$Recycle.Bin', 'System Volume Information', 'lost+found'];
  folders.forEach((name, i) => saveDicom(join(disk, name), dicomSlices([0, 1, 2], { number: i + 1 })));
  expect(await listDicomSeries(disk)).toMatchObject([{ number: 1 }]);
});

it("does not try to make a drive's root, which Windows refuses", async () => {
  vi.mocked(mkdir).mockClear();
  vi.mocked(writeFile).mockRejectedValueOnce(failure('EROFS'));
  const path = join(parse(scratchFolder()).root, 'manifest.csv');
  await expect(writeFileAtomically(path, '')).rejects.toThrow('read-only');
  expect(mkdir).not.toHaveBeenCalled();
});

it.each(['my%20data.nhdr', '50%done.mhd'])('reads %s, whose name looks like a pattern', async (name) => {
  const path = join(scratchFolder(), name);
  await writeVolume(path, volume);
  expect((await readVolume(path)).data).toEqual(volume.data);
});

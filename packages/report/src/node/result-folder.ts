import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { writeFilesAtomically } from '@tomokit/volume/node/internal';
import type { ReportFiles } from '../page/document.js';

/** Lists the tables and figures that were written, so that a later run can tell them from the user's own. */
const listName = '.report-files';
const listHeader = 'tomokit report files 1';

export interface ResultFolder {
  readonly out: string;
  /** The JSON file by whose `format`, which starts with "tomokit-", an earlier result is known. */
  readonly mark: string;
}

const textIfPresent = async (path: string): Promise<string> =>
  existsSync(path) ? new TextDecoder().decode(await readBytes(path)) : '';

async function earlierFiles(out: string): Promise<string[]> {
  const [header, ...names] = (await textIfPresent(join(out, listName))).split('\n');
  if (header === '' || header === listHeader)
    return names.filter((name) =>
      /^(lesions|thresholds|(tables|figures)\/[\p{L}\p{N}-]+)\.(csv|svg)$/u.test(name),
    );
  throw new TomokitError(
    'unsupported',
    'a newer tomokit wrote these results: choose another folder (--out)',
    {
      file: out,
    },
  );
}

/** Throws if writing these files would replace anything but an earlier result. */
export async function protectFolder({ out, mark }: ResultFolder, names: readonly string[]): Promise<void> {
  const isOurs = /"format": *"tomokit-/.test(await textIfPresent(join(out, mark)));
  const earlier = await earlierFiles(out);
  const taken = names.find(
    (name) => existsSync(join(out, name)) && !(name.includes('/') ? earlier.includes(name) : isOurs),
  );
  if (taken === undefined) return;
  throw new TomokitError(
    'bad-argument',
    'this is not an earlier result, and would be overwritten: choose another folder (--out)',
    { file: join(out, taken) },
  );
}

/** Writes all of the files or none, and removes the tables and figures that only an earlier run had. */
export async function writeFolder(folder: ResultFolder, files: ReportFiles): Promise<void> {
  const [{ out }, names] = [folder, Object.keys(files)];
  await protectFolder(folder, names);
  const stale = (await earlierFiles(out)).filter((name) => !names.includes(name));
  const all = { [listName]: [listHeader, ...names].join('\n'), ...files };
  await writeFilesAtomically(Object.entries(all).map(([name, text]) => [join(out, name), text]));
  for (const name of stale) await rm(join(out, name), { force: true });
}

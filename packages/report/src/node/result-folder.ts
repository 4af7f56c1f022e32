import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { type OwnFiles, openOwnFiles, refusal } from '@tomokit/volume/node/internal';
import type { ReportFiles } from '../page/document.js';

export interface ResultFolder {
  readonly out: string;
  /** The name of the JSON file that identifies an earlier result: its `format` starts with "tomokit-". */
  readonly mark: string;
}

/** An older report's list of its files, which has names but no hashes. */
const unhashedList = '.report-files';

const textIfPresent = async (path: string): Promise<string> =>
  existsSync(path) ? new TextDecoder().decode(await readBytes(path)) : '';

/** `optional` lists the earlier reports' tables and figures, which the next report may not have. */
async function openFolder(
  { out, mark }: ResultFolder,
  names: readonly string[],
): Promise<OwnFiles & { optional: string[] }> {
  const listed = (await textIfPresent(join(out, unhashedList))).split('\n');
  const isReport = /"format": *"tomokit-/.test(await textIfPresent(join(out, mark)));
  const isOurs = (name: string) => (name.includes('/') ? listed.includes(name) : isReport);
  const own = await openOwnFiles(out, { mark, isOurs });
  // A comparison must not replace an evaluation's page, nor the other way round.
  const others =
    isReport || own.names.includes(mark) ? [] : names.filter((name) => existsSync(join(out, name)));
  if (others.length > 0) throw refusal(join(out, others[0]), 'this is not an earlier result');
  const optional = [...listed, ...own.names].filter((name) =>
    /^(lesions|thresholds|(tables|figures)\/[\p{L}\p{N}-]+)\.(csv|svg)$/u.test(name),
  );
  return { ...own, optional };
}

/** Throws if writing these files would replace anything but an unchanged earlier result. */
export async function protectFolder(folder: ResultFolder, names: readonly string[]): Promise<void> {
  await (await openFolder(folder, names)).protect(names);
}

/** Writes all of the files or none, and removes the tables and figures that only an earlier run had. */
export async function writeFolder(folder: ResultFolder, files: ReportFiles): Promise<void> {
  const { write, remove, optional } = await openFolder(folder, Object.keys(files));
  await write(files);
  await remove(optional.filter((name) => !Object.hasOwn(files, name)));
  await rm(join(folder.out, unhashedList), { force: true });
}

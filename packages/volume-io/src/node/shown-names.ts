import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import type { SeriesOptions } from '../dicom/choose.js';
import { isDicom } from './dicom-folders.js';
import { caseName, pseudonym } from './names.js';

/** What a scan may be called in logs and results. */
export interface ShownNames {
  /** Its path, with a star for each folder or file that is named after the patient. */
  readonly path: string;
  /** Its `caseName`, or the pseudonym if that is named so. */
  readonly name: string;
  /** Only if the path has such a star. `tomokit index` gives the series the same one. */
  readonly pseudonym?: string;
}

/** `file` with a star for each name in it that holds an identifier of the DICOM scan at `path`. Never throws. */
export async function shownPath(path: string, file = path): Promise<string> {
  try {
    return (await isDicom(path)) ? await (await import('./dicom.js')).hideIdentifiers(path, file) : file;
  } catch {
    // With no header to read, there is no identifier to know.
    return file;
  }
}

/** Exports name their folders after patients. Only DICOM says who those are, so other scans keep their names. */
export async function shownNames(path: string, options: SeriesOptions = {}): Promise<ShownNames> {
  const whole = resolve(path);
  const shown = await shownPath(whole);
  if (shown === whole) return { path, name: caseName(whole) };
  const { pseudonymAt } = await import('./dicom.js');
  const alias = await pseudonymAt(path, options).catch(() => pseudonym('case', randomUUID()));
  return {
    path: await shownPath(path),
    name: shown.endsWith('*') ? alias : caseName(whole),
    pseudonym: alias,
  };
}

/** As `aboutFile`, but the error shows none of the patient's identifiers. */
export async function aboutScan<Result>(path: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await aboutFile(path, work);
  } catch (error) {
    if (!isTomokitError(error) || error.file === undefined) throw error;
    const file = await shownPath(path, error.file);
    if (file === error.file) throw error;
    // It has no cause, as that would hold the whole path.
    throw new TomokitError(error.code, error.message.slice(`${error.file}: `.length), { file });
  }
}

import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import type { SeriesOptions } from '../dicom/choose.js';
import { isVolumePath } from '../volume-names.js';
import { isDicom } from './dicom-folders.js';
import { caseName, isSeriesList, pseudonym } from './names.js';

/** Names for a scan that are safe to show in logs and results. */
export interface ShownNames {
  /** The scan's path or, for DICOM, its pseudonym. */
  readonly path: string;
  /** The scan's `caseName` or, for DICOM, its pseudonym. */
  readonly name: string;
  /** Set for DICOM: the pseudonym that `tomokit index` gives, or a random one if no header is readable. */
  readonly pseudonym?: string;
  /** Whether the pseudonym is a random one. */
  readonly isRandom?: true;
}

/** Whether a path is or may be DICOM, and so must be hidden: exports name files after patients. */
export async function isPrivatePath(path: string): Promise<boolean> {
  if (isSeriesList(path) || /\.(dcm|dicom|ima|zip)$/i.test(path)) return true;
  const isOtherFormat = isVolumePath(path) || /\.(img|raw|gz|[ct]sv|txt|json|png|jpe?g|pdf)$/i.test(path);
  // If the file is missing or too short for DICOM's signature, go by its name.
  const isTelling = await stat(path).then(
    (found) => found.isDirectory() || found.size >= 132,
    () => false,
  );
  return isTelling ? isDicom(path).catch(() => !isOtherFormat) : !isOtherFormat;
}

/** The pseudonym of the DICOM scan at a path, if a header can be read. */
export async function pseudonymIfAny(path: string, options: SeriesOptions = {}): Promise<string | undefined> {
  return (await import('./dicom.js')).pseudonymAt(path, options).catch(() => undefined);
}

/** The path or, if it is private, a pseudonym or placeholder. Never throws. */
export async function shownPath(path: string, options: SeriesOptions = {}): Promise<string> {
  if (!(await isPrivatePath(path))) return path;
  return (await pseudonymIfAny(path, options)) ?? 'the scan (a DICOM path is not shown)';
}

/** The names to show for a scan: a pseudonym for DICOM, whose path may name the patient, else its own. */
export async function shownNames(path: string, options: SeriesOptions = {}): Promise<ShownNames> {
  if (!(await isPrivatePath(path))) return { path, name: caseName(resolve(path)) };
  const known = await pseudonymIfAny(path, options);
  const alias = known ?? pseudonym('case', randomUUID());
  return { path: alias, name: alias, pseudonym: alias, ...(!known && { isRandom: true }) };
}

/** A copy of the error that names `file` instead. Its cause is dropped, as that would reveal the path. */
export const renamed = (error: TomokitError, file: string): TomokitError =>
  new TomokitError(error.code, error.message.slice(`${error.file}: `.length), { file });

/** As `aboutFile`, but the error names a DICOM scan by its pseudonym. */
export async function aboutScan<Result>(
  path: string,
  work: () => Result | Promise<Result>,
  options: SeriesOptions = {},
): Promise<Result> {
  try {
    return await aboutFile(path, work);
  } catch (error) {
    if (!isTomokitError(error) || error.file === undefined || !(await isPrivatePath(path))) throw error;
    throw renamed(error, await shownPath(path, options));
  }
}

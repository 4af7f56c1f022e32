import { stat } from 'node:fs/promises';
import type { TaskOptions } from '@tomokit/volume';
import type { DicomSeries } from '../dicom/summary.js';
import { companionKind, dicomStart } from '../dicom/signature.js';
import { fileSource } from './file-source.js';
import { type Path, toPath } from '@tomokit/volume/node/internal';
import { isSeriesList } from './names.js';
import { filesIn } from './walk.js';

/** Whether the path is to be read as DICOM, which any folder is. */
export async function isDicom(path: string): Promise<boolean> {
  if (isSeriesList(path) || (await stat(path).catch(() => undefined))?.isDirectory()) return true;
  const start = dicomStart(await (await fileSource(path)).read(0, 132));
  // The raw voxels of an .img file could look like DICOM without a preamble.
  return start === 'marked' || (start !== undefined && !/\.img$/i.test(path));
}

/** Whether the path is a folder with a DICOM file in it or below it, other than labels and reports. */
export async function isDicomFolder(path: Path): Promise<boolean> {
  const folder = toPath(path);
  try {
    for await (const file of filesIn(folder, { recursive: true })) {
      const source = await fileSource(file).catch(() => undefined);
      const start = await source?.read(0, 1024);
      if (start && dicomStart(start) && !companionKind(start) && !/\.(img|z?raw)$/i.test(file)) return true;
    }
  } catch {
    // A path that cannot be listed is not a DICOM folder.
  }
  return false;
}

/** Lists every DICOM series in a folder and its subfolders, from the headers. */
export async function listDicomSeries(folder: Path, options: TaskOptions = {}): Promise<DicomSeries[]> {
  options.signal?.throwIfAborted();
  return (await import('./dicom.js')).stacksIn(toPath(folder, 'the folder'), options);
}

/** The pseudonym of a series from `listDicomSeries`. */
export async function seriesPseudonym(series: DicomSeries): Promise<string> {
  return (await import('./dicom.js')).pseudonymOf(series);
}

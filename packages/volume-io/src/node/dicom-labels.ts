import { readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { type TaskOptions, isTomokitError } from '@tomokit/volume';
import { instanceOf } from '../dicom/instance.js';
import { scansOf } from '../dicom/labels/join.js';
import { type Beneath, type LabelFile, scanOfLabels } from '../dicom/labels/scan.js';
import type { OpenScan } from '../dicom/scan.js';
import { parseFile } from '../dicom/parse.js';
import { findStacks } from '../dicom/series.js';
import type { Instance } from '../dicom/slice.js';
import { isFolder, listedSources, sourceOrEmpty, sourcesIn } from './dicom.js';
import { isSeriesList } from './names.js';
import { readSeriesList } from './series-list.js';
import type { Source } from '../source.js';
import { filesIn, isHidden } from './walk.js';

/** A folder with more subfolders than this is an archive or a home folder, not a study. */
const mostFolders = 64;

const instanceIn = (source: Source): Promise<Instance | undefined> =>
  parseFile(source).then((file) => file && instanceOf(file));

/** The DICOM label files at a path. Unless `sought`, a folder that also holds slices gives none. */
export async function labelFilesAt(path: string, sought: boolean): Promise<LabelFile[]> {
  if (isSeriesList(path) && !('labels' in (await readSeriesList(path)))) return [];
  const paths = (await isFolder(path)) ? filesIn(path, { recursive: true }) : [path];
  const files = new Map<string, LabelFile>();
  for await (const one of isSeriesList(path) ? await listedSources(path) : paths) {
    const source = typeof one === 'string' ? await sourceOrEmpty(one) : one;
    const { labels, slices, uid } = (await instanceIn(source)) ?? {};
    if (slices?.length && !sought) return [];
    if (labels) files.set(uid || source.name, { source, labels });
  }
  return [...files.values()];
}

async function foldersIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const folders = entries.filter((entry) => entry.isDirectory() && !isHidden(entry.name));
  return folders.length > mostFolders ? [] : folders.map(({ name }) => join(folder, name));
}

/** Finds the scan that the labels refer to, in their folder, its subfolders or its sibling folders. */
async function scanBeside({ source, labels }: LabelFile, task: TaskOptions): Promise<Beneath | undefined> {
  const home = dirname(resolve(source.name));
  for (const folder of new Set([home, ...(await foldersIn(home)), ...(await foldersIn(dirname(home)))])) {
    try {
      const sources = await sourcesIn(folder, false, task);
      const sample = folder === home ? undefined : sources[sources.length >> 1];
      if (sample && !labels.frameUids.includes((await instanceIn(sample))?.frameUid ?? '')) continue;
      const all = await findStacks(sources, task);
      const [chosen, another] = scansOf(labels, all);
      if (chosen?.placement && !another) return { grid: chosen.placement.grid, dicom: { chosen, all } };
    } catch (error) {
      // A neighbour that cannot be read is not the scan.
      if (!isTomokitError(error)) throw error;
    }
  }
  return undefined;
}

/** Opens label files on the grid of the scan `on` or, without it, of the scan found near them. */
export async function openLabels(
  files: LabelFile[],
  on: OpenScan | undefined,
  options: TaskOptions & { resample?: boolean },
): Promise<OpenScan> {
  const beneath = on ? { grid: on.scan.grid, dicom: on.dicom } : await scanBeside(files[0], options);
  const own = files.map(({ source }) => source.name);
  return {
    scan: await scanOfLabels(files, beneath, options),
    files: [...own, ...(on?.files ?? beneath?.dicom?.chosen.files ?? [])],
  };
}

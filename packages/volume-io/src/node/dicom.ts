import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { dirname, normalize } from 'node:path';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { type SeriesOptions, chooseSeries } from '../dicom/choose.js';
import { instanceOf } from '../dicom/instance.js';
import { parseFile } from '../dicom/parse.js';
import { pseudonymOfSeries } from '../dicom/pseudonym.js';
import { type OpenScan, scanOfStacks } from '../dicom/scan.js';
import { type Stack, findStacks } from '../dicom/series.js';
import { memorySource } from '../memory-source.js';
import type { Source } from '../source.js';
import { fileSource } from './file-source.js';
import { readBytes } from './files.js';
import { isSeriesList } from './names.js';
import { listedFiles, readSeriesList } from './series-list.js';
import { filesIn } from './walk.js';

type OpenOptions = SeriesOptions & TaskOptions;

/** An unreadable file counts as empty, so it only fails a series whose files have similar names. */
export const sourceOrEmpty = (path: string): Promise<Source> =>
  fileSource(path).catch(() => memorySource(new Uint8Array(0), path));

export async function sourcesIn(
  folder: string,
  recursive: boolean,
  { signal }: TaskOptions,
): Promise<Source[]> {
  const sources: Source[] = [];
  for await (const path of filesIn(folder, { recursive })) {
    signal?.throwIfAborted();
    sources.push(await sourceOrEmpty(path));
  }
  return sources;
}

export async function stacksIn(folder: string, task: TaskOptions): Promise<Stack[]> {
  return findStacks(await sourcesIn(folder, true, task), task);
}

/** The stacks of a file's folder that contain the file or, if `series` is set, all of them. */
async function stacksAround(file: string, options: OpenOptions): Promise<Stack[]> {
  const path = normalize(file);
  const others = (await sourcesIn(dirname(path), false, options)).filter(({ name }) => name !== path);
  const stacks = await findStacks([await fileSource(path), ...others], options);
  const own = stacks.filter(({ files }) => options.series !== undefined || files.includes(path));
  if (own.length > 0) return own;
  throw new TomokitError('bad-input', 'this DICOM file holds no slice: it may be truncated or damaged');
}

export async function listedSources(path: string): Promise<Source[]> {
  const files = await listedFiles(path);
  const sources: Source[] = [];
  for (const file of files) sources.push(await sourceOrEmpty(file));
  const lost = sources.filter(({ length }) => length === 0).length;
  if (lost === 0) return sources;
  throw new TomokitError(
    'bad-input',
    `${lost} of its ${files.length} files are missing or empty; if the export has changed or moved, run tomokit index again`,
  );
}

export async function isFolder(path: string): Promise<boolean> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileSystemError('read', path, error);
  });
  return found.isDirectory();
}

async function stacksAt(path: string, options: OpenOptions): Promise<Stack[]> {
  if (!(await isFolder(path)))
    return isSeriesList(path) ? findStacks(await listedSources(path), options) : stacksAround(path, options);
  const stacks = await stacksIn(path, options);
  if (stacks.length > 0) return stacks;
  throw new TomokitError(
    'bad-input',
    "this is a folder, and holds no readable DICOM file; name a scan's file, or unpack any archives in it",
  );
}

/** Opens a folder, a file that stands for its series, or a `.series` list. */
export async function openDicom(path: string, options: OpenOptions): Promise<OpenScan> {
  return scanOfStacks(await stacksAt(path, options), options);
}

type SeriesKeys = Pick<Stack, 'studyUid' | 'patientKey' | 'seriesUid'>;

export const pseudonymOf = (series: SeriesKeys & Pick<Stack, 'files'>): Promise<string> =>
  pseudonymOfSeries(series, readBytes, (content) => createHash('sha256').update(content).digest('hex'));

/** The series of a folder whose first, middle and last files agree on one. This spares reading every header. */
async function soleSeries(folder: string): Promise<SeriesKeys | undefined> {
  const files = [];
  for await (const file of filesIn(folder, { recursive: true })) files.push(file);
  if (new Set(files.map((file) => dirname(file))).size !== 1) return undefined;
  const sampled = [];
  for (const path of [files[0], files[files.length >> 1], files.at(-1)!]) {
    const file = await parseFile(await sourceOrEmpty(path)).catch(() => undefined);
    sampled.push(file && instanceOf(file));
  }
  const [first] = sampled;
  const isSole = sampled.every((one) => one?.studyUid && one.seriesUid && one.seriesUid === first?.seriesUid);
  return isSole ? first : undefined;
}

/** The pseudonym of the series that would be read or, if none would, of the first. */
export async function pseudonymAt(path: string, options: SeriesOptions): Promise<string> {
  const list = isSeriesList(path) && (await readSeriesList(path));
  if (list && list.version === 2) return list.pseudonym;
  const sole = options.series === undefined && (await isFolder(path)) && (await soleSeries(path));
  if (sole) return pseudonymOf({ ...sole, files: [] });
  const stacks = await stacksAt(path, { series: options.series });
  let [series] = stacks;
  try {
    series = chooseSeries(stacks, options).chosen;
  } catch {
    // Reading the scan reports it.
  }
  return pseudonymOf(series);
}

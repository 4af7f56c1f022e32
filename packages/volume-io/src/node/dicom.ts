import { stat } from 'node:fs/promises';
import { dirname, normalize, resolve } from 'node:path';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { type SeriesOptions, chooseSeries } from '../dicom/choose.js';
import { pathWithoutIdentifiers } from '../dicom/identifiers.js';
import { instanceOf } from '../dicom/instance.js';
import { parseFile } from '../dicom/parse.js';
import { scanOfStacks } from '../dicom/scan.js';
import { type Stack, findStacks } from '../dicom/series.js';
import { memorySource } from '../memory-source.js';
import type { Scan } from '../scan.js';
import type { Source } from '../source.js';
import { fileSource } from './file-source.js';
import { readText } from './files.js';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { isSeriesList, pseudonym } from './names.js';
import { filesIn } from './walk.js';

type OpenOptions = SeriesOptions & TaskOptions;

/** A file that cannot be opened counts as empty, which spoils only the series that it is named like. */
const sourceOrEmpty = (path: string): Promise<Source> =>
  fileSource(path).catch(() => memorySource(new Uint8Array(0), path));

async function sourcesIn(folder: string, recursive: boolean, { signal }: TaskOptions): Promise<Source[]> {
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

/** The stack that a file belongs to, among the files of its folder; with `series`, all of them. */
async function stacksAround(file: string, options: OpenOptions): Promise<Stack[]> {
  const path = normalize(file);
  const others = (await sourcesIn(dirname(path), false, options)).filter(({ name }) => name !== path);
  const stacks = await findStacks([await fileSource(path), ...others], options);
  const own = stacks.filter(({ files }) => options.series !== undefined || files.includes(path));
  if (own.length > 0) return own;
  throw new TomokitError('bad-input', 'this DICOM file holds no slice: it may be truncated or damaged');
}

async function listedFiles(path: string): Promise<string[]> {
  const text = await readText(path);
  try {
    const list = JSON.parse(text) as { version: unknown; files: string[] };
    if (list.version === 1) return list.files.map((file) => resolve(dirname(path), file));
  } catch {
    // It is refused below.
  }
  throw new TomokitError(
    'bad-input',
    'this is not a list of DICOM files, version 1; run tomokit index again',
  );
}

async function listedStacks(path: string, task: TaskOptions): Promise<Stack[]> {
  const files = await listedFiles(path);
  const sources: Source[] = [];
  for (const file of files) sources.push(await sourceOrEmpty(file));
  const lost = sources.filter(({ length }) => length === 0).length;
  if (lost === 0) return findStacks(sources, task);
  throw new TomokitError(
    'bad-input',
    `${lost} of its ${files.length} files are missing or empty; run tomokit index again`,
  );
}

async function isFolder(path: string): Promise<boolean> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileSystemError('read', path, error);
  });
  return found.isDirectory();
}

async function stacksAt(path: string, options: OpenOptions): Promise<Stack[]> {
  if (!(await isFolder(path)))
    return isSeriesList(path) ? listedStacks(path, options) : stacksAround(path, options);
  const stacks = await stacksIn(path, options);
  if (stacks.length > 0) return stacks;
  throw new TomokitError(
    'bad-input',
    "this is a folder, and holds no readable DICOM file; name a scan's file, or unpack any archives in it",
  );
}

/** Opens a folder, a file that stands for its series, or a `.series` list. */
export async function openDicom(
  path: string,
  options: OpenOptions,
): Promise<{ scan: Scan; files: string[] }> {
  return scanOfStacks(await stacksAt(path, options), options);
}

async function* candidateFiles(path: string): AsyncGenerator<string, void> {
  if (await isFolder(path)) yield* filesIn(path, { recursive: true, skipUnreadable: true });
  else if (isSeriesList(path)) yield* await listedFiles(path);
  else {
    yield path;
    yield* filesIn(dirname(path), { recursive: false });
  }
}

/** `text`, a path, less the identifiers in the first whole header of the scan at `path`. */
export async function hideIdentifiers(path: string, text: string): Promise<string> {
  for await (const candidate of candidateFiles(path)) {
    const file = await parseFile(await sourceOrEmpty(candidate)).catch(() => undefined);
    const instance = file && instanceOf(file);
    // An export's own directory belongs to no series.
    if (instance?.seriesUid || instance?.patientKey) return pathWithoutIdentifiers(text, instance);
  }
  return text;
}

/** The name that `tomokit index` gives the series that would be read or, if none would, the first. */
export async function pseudonymAt(path: string, options: SeriesOptions): Promise<string> {
  const stacks = await stacksAt(path, { series: options.series });
  let [series] = stacks;
  try {
    series = chooseSeries(stacks, options).chosen;
  } catch {
    // Reading the scan reports it.
  }
  return pseudonym('case', series.studyUid, series.patientKey, series.seriesUid);
}

import { stat } from 'node:fs/promises';
import { dirname, normalize, resolve } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import type { SeriesOptions } from '../dicom/choose.js';
import { scanOfStacks } from '../dicom/scan.js';
import { type Stack, findStacks } from '../dicom/series.js';
import { memorySource } from '../memory-source.js';
import type { Scan } from '../scan.js';
import type { Source } from '../source.js';
import { fileSource } from './file-source.js';
import { fileSystemError, readText } from './files.js';
import { filesIn } from './walk.js';

/** A file that cannot be opened counts as empty, which spoils only the series that it is named like. */
const sourceOrEmpty = (path: string): Promise<Source> =>
  fileSource(path).catch(() => memorySource(new Uint8Array(0), path));

async function sourcesIn(folder: string, recursive: boolean): Promise<Source[]> {
  const sources: Source[] = [];
  for await (const path of filesIn(folder, { recursive })) sources.push(await sourceOrEmpty(path));
  return sources;
}

export async function stacksIn(folder: string): Promise<Stack[]> {
  return findStacks(await sourcesIn(folder, true));
}

/** The stack that a file belongs to, among the files of its folder; with `series`, all of them. */
async function stacksAround(file: string, { series }: SeriesOptions): Promise<Stack[]> {
  const path = normalize(file);
  const others = (await sourcesIn(dirname(path), false)).filter(({ name }) => name !== path);
  const stacks = await findStacks([await fileSource(path), ...others]);
  const own = stacks.filter(({ files }) => series !== undefined || files.includes(path));
  if (own.length > 0) return own;
  throw new TomokitError('bad-input', 'this DICOM file holds no slice: it may be truncated or damaged');
}

async function listedStacks(path: string): Promise<Stack[]> {
  const text = await readText(path);
  let files;
  try {
    const list = JSON.parse(text) as { version: unknown; files: string[] };
    if (list.version === 1) files = list.files.map((file) => resolve(dirname(path), file));
  } catch {
    // It is refused below.
  }
  if (!files)
    throw new TomokitError(
      'bad-input',
      'this is not a list of DICOM files, version 1; run tomokit index again',
    );
  const sources: Source[] = [];
  for (const file of files) sources.push(await sourceOrEmpty(file));
  const lost = sources.filter(({ length }) => length === 0).length;
  if (lost === 0) return findStacks(sources);
  throw new TomokitError(
    'bad-input',
    `${lost} of its ${files.length} files are missing or empty; run tomokit index again`,
  );
}

/** Opens a folder, a file that stands for its series, or a `.series` list. */
export async function openDicom(
  path: string,
  options: SeriesOptions,
): Promise<{ scan: Scan; files: string[] }> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileSystemError('read', path, error);
  });
  if (found.isDirectory()) {
    const stacks = await stacksIn(path);
    if (stacks.length > 0) return scanOfStacks(stacks, options);
    throw new TomokitError(
      'bad-input',
      "this is a folder, and holds no readable DICOM file; name a scan's file",
    );
  }
  return scanOfStacks(
    await (/\.series$/i.test(path) ? listedStacks(path) : stacksAround(path, options)),
    options,
  );
}

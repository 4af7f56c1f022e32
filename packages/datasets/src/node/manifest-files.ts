import { stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { TomokitError, aboutFile } from '@tomokit/volume';
import { fileSystemError, readText, writeFileAtomically } from '@tomokit/volume-io/node';
import { type Case, type Dataset, mapPaths } from '../dataset.js';
import {
  type ManifestRow,
  type Problem,
  assertNoProblems,
  formatManifest,
  manifestRows,
  rowProblems,
} from '../manifest.js';

export interface DatasetOptions {
  /** Whether every file must exist. Default true; a batch that goes on past a bad case turns it off. */
  readonly checkFiles?: boolean;
}

async function findManifest(path: string): Promise<string> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileSystemError('read', path, error);
  });
  if (!found.isDirectory()) return path;
  const manifest = join(path, 'manifest.csv');
  if (await stat(manifest).catch(() => false)) return manifest;
  throw new TomokitError(
    'bad-input',
    'this folder has no manifest.csv; add one with the columns case and image',
    { file: path },
  );
}

async function missingFiles({ line, entry }: ManifestRow, folder: string): Promise<Problem[]> {
  const checks: Promise<Problem[]>[] = [];
  mapPaths(entry, (path, column) => {
    const hint = path.includes('\uFFFD')
      ? '; save the manifest as "CSV UTF-8"'
      : column === 'annotation' && !path.includes('.')
        ? '; for a healthy scan, write none'
        : '';
    checks.push(
      stat(resolve(folder, path)).then(
        () => [],
        (error: unknown) => [
          { line, message: `the ${column} ${fileSystemError('read', path, error).message}${hint}` },
        ],
      ),
    );
    return path;
  });
  return (await Promise.all(checks)).flat();
}

/**
 * Reads a CSV manifest, or the `manifest.csv` of a folder. The cases' paths come back absolute.
 * One error lists every bad name and missing file.
 */
export async function readDataset(
  path: string,
  { checkFiles = true }: DatasetOptions = {},
): Promise<Dataset> {
  const manifest = await findManifest(path);
  const folder = dirname(manifest);
  return aboutFile(manifest, async () => {
    const rows = manifestRows(await readText(manifest));
    const missing = checkFiles ? await Promise.all(rows.map((row) => missingFiles(row, folder))) : [];
    assertNoProblems([...rowProblems(rows), ...missing.flat()]);
    return { cases: rows.map(({ entry }) => mapPaths(entry, (file) => resolve(folder, file))) };
  });
}

/** Writes a manifest atomically. Absolute paths are made relative to it; relative ones must already be so. */
export function writeManifest(path: string, cases: readonly Case[]): Promise<void> {
  const portable = (file: string): string =>
    (isAbsolute(file) ? relative(dirname(path), file) : file).replaceAll(sep, '/');
  return aboutFile(path, () =>
    writeFileAtomically(path, formatManifest(cases.map((entry) => mapPaths(entry, portable)))),
  );
}

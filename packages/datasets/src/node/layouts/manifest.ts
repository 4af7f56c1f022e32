import { existsSync } from 'node:fs';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { aboutFile } from '@tomokit/volume/internal';
import type { Path } from '@tomokit/volume-io/node';
import { readText, resolveAsStored } from '@tomokit/volume-io/node/internal';
import { toPath, writeFileAtomically } from '@tomokit/volume/node/internal';
import { type Case, checkCases, mapPaths } from '../../dataset.js';
import { formatManifest, manifestRows } from '../../manifest.js';
import { unlistedChannels } from '../channels.js';
import { pathNamed } from '../folders.js';
import type { Layout, Listing } from './layout.js';

export async function listManifest(file: string): Promise<Listing> {
  const exists = (path: string) => existsSync(resolveAsStored(dirname(file), path));
  const rows = await aboutFile(file, async () => manifestRows(await readText(file), exists));
  const listed = rows.map((row) => ({
    ...row,
    entry: mapPaths(row.entry, (path) => resolveAsStored(dirname(file), path)),
  }));
  return {
    layout: 'manifest',
    listed,
    findings: await unlistedChannels(
      listed.map(({ entry }) => entry),
      exists,
    ),
    file,
  };
}

export const manifestFolder: Layout = async (_, items) => {
  const file = pathNamed(items, /^manifest\.csv$/i);
  return file ? listManifest(file) : undefined;
};

/** Writes a manifest atomically. Absolute paths are made relative to it; relative ones must already be so. */
export async function writeManifest(location: Path, cases: readonly Case[]): Promise<void> {
  const path = toPath(location, 'the path, which comes first,');
  checkCases(cases);
  const portable = (file: string): string =>
    (isAbsolute(file) ? relative(dirname(path), file) || '.' : file).replaceAll(sep, '/');
  return aboutFile(path, () =>
    writeFileAtomically(path, formatManifest(cases.map((entry) => mapPaths(entry, portable)))),
  );
}

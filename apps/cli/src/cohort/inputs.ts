import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { type Finding, TomokitError } from '@tomokit/volume';

/** Equal for names that macOS or Windows would give one folder. */
export const folderKey = (name: string): string => name.normalize().toLowerCase();

/** The manifest that a command-line path names, if it names a data set and not a scan. */
function manifestOf(path: string): string | undefined {
  if (/\.(csv|tsv|txt)$/i.test(path)) return path;
  return existsSync(join(path, 'manifest.csv')) ? join(path, 'manifest.csv') : undefined;
}

function checkNames(cases: readonly Case[]): void {
  const images = new Map<string, string>();
  for (const { name, image } of cases) {
    const other = images.get(folderKey(name));
    if (other !== undefined) {
      throw new TomokitError(
        'bad-argument',
        `${other} and ${image} would both be case "${name}": rename one, or name the cases in a manifest`,
      );
    }
    images.set(folderKey(name), image);
  }
}

/** The cases of scans and data sets, and every file that belongs to them. */
export async function listCases(paths: readonly string[]): Promise<{ cases: Case[]; files: string[] }> {
  const { readDataset } = await import('@tomokit/datasets/node');
  const { caseName } = await import('@tomokit/volume-io/node');
  const groups: Case[][] = [];
  for (const path of paths) {
    const manifest = manifestOf(path);
    groups.push(
      manifest === undefined
        ? [{ name: caseName(resolve(path)), image: resolve(path) }]
        : (await readDataset(manifest, { checkFiles: false })).cases,
    );
  }
  const cases = groups.flat();
  checkNames(cases);
  const named = cases.flatMap(({ image, annotation, label }) => [image, annotation, label]);
  return { cases, files: [...paths.map(manifestOf), ...named].filter((file) => file !== undefined) };
}

export const isWarning = ({ severity }: Finding): boolean => severity === 'warning';

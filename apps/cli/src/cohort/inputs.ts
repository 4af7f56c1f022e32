import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { Case } from '@tomokit/datasets';
import type { RunCase } from '@tomokit/datasets/node/internal';
import { type Finding, TomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import type { ReadOptions } from '@tomokit/volume-io/node';
import { printFindings } from '../output.js';
import { filesOf } from './dataset-options.js';

/** A case to predict. */
export type Input = Case & RunCase;

/** A DICOM scan is known by its pseudonym, unless a manifest has named it. */
export async function toInput(
  entry: Pick<Case, 'image'> & Partial<Case>,
  options: ReadOptions,
  isNamed = false,
): Promise<Input> {
  const { caseName } = await import('@tomokit/volume-io/node');
  const { isPrivatePath, pseudonym, pseudonymIfAny } = await import('@tomokit/volume-io/node/internal');
  const { image } = entry;
  if (!(await isPrivatePath(image))) return { name: caseName(image), ...entry, input: image };
  const known = await pseudonymIfAny(image, options);
  const input = known ?? pseudonym('case', randomUUID());
  return { name: input, ...entry, input, isKeyed: !isNamed, isUnknown: !known };
}

/**
 * Scans of one name get in front of it the folders that tell them apart: `a/ct` and `b/ct` give `a-ct` and `b-ct`.
 * DICOM scans that share their UIDs are numbered instead.
 */
function nameApart(scans: readonly Input[], keyOf: (entry: Input) => string): Input[] {
  const names = new Map<Input, string>();
  for (const group of groupBy(scans, keyOf).filter(({ length }) => length > 1)) {
    const paths = group.map(({ image }) => dirname(image).split(sep));
    const differs = (level: number) => paths.some((folders) => folders[level] !== paths[0][level]);
    group.forEach((scan, i) => {
      const telling = paths[i].filter((_, level) => differs(level)).map((folder) => folder.replace(':', ''));
      const parts = scan.isKeyed ? [scan.name, ...(i > 0 ? [i + 1] : [])] : [...telling, scan.name];
      names.set(scan, parts.join('-'));
    });
  }
  return scans.map((scan) => ({ ...scan, name: names.get(scan) ?? scan.name }));
}

/** Node makes such a folder on Windows, where most programs then cannot open or remove it. */
const isUnusable = ({ name }: Input): boolean =>
  process.platform === 'win32' && /^(con|prn|aux|nul|com\d|lpt\d)$|[. ]$/i.test(name);

function checkNames(cases: readonly Input[], keyOf: (entry: Input) => string): void {
  const unusable = cases.find(isUnusable);
  if (unusable) {
    const message = `Windows allows no folder "${unusable.name}": rename the scan, or name its case in a manifest`;
    throw new TomokitError('bad-argument', message, { file: unusable.input });
  }
  const [first, second] = groupBy(cases, keyOf).find(({ length }) => length > 1) ?? [];
  if (!second) return;
  throw new TomokitError(
    'bad-argument',
    `${first.input} and ${second.input} would both be case "${second.name}": rename one, or name the cases in a manifest`,
  );
}

/** The scans in a folder that holds volume files, and otherwise the path itself. */
async function scansAt(path: string): Promise<string[]> {
  const { isDicomFolder, isVolumePath } = await import('@tomokit/volume-io/node');
  const names = (await readdir(path).catch(() => [])).filter((name) => !name.startsWith('.')).sort();
  const items = names.map((name) => join(path, name));
  const volumes = items.filter(isVolumePath);
  if (volumes.length === 0) return [path];
  const series: string[] = [];
  for (const item of items) if (await isDicomFolder(item)) series.push(item);
  // A volume file among the slices of a series is its mask or its copy.
  return series.length === 0 && (await isDicomFolder(path)) ? [path] : [...volumes, ...series];
}

/** The cases of scans, folders of scans and data sets, and every file that belongs to them. */
export async function listCases(
  paths: readonly string[],
  options: ReadOptions,
): Promise<{ cases: Input[]; files: string[] }> {
  const { isDataset, readDataset } = await import('@tomokit/datasets/node');
  const { folderKey } = await import('@tomokit/datasets/node/internal');
  const keyOf = ({ name }: Input) => folderKey(name);
  const listed: Input[] = [];
  const scans = new Map<string, Input>();
  for (const path of paths) {
    if (await isDataset(path)) {
      const { cases, layout, findings = [] } = await readDataset(path, { checkFiles: false });
      printFindings('the data set', findings);
      for (const entry of cases) listed.push(await toInput(entry, options, layout === 'manifest'));
    } else {
      for (const image of await scansAt(resolve(path))) scans.set(image, await toInput({ image }, options));
    }
  }
  const cases = [...listed, ...nameApart([...scans.values()], keyOf)];
  checkNames(cases, keyOf);
  return { cases, files: [...paths, ...filesOf(cases)] };
}

export const isWarning = ({ severity }: Finding): boolean => severity === 'warning';

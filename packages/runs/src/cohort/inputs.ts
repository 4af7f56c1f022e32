import { readdir } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { isDataset, readDataset } from '@tomokit/datasets/node';
import { type RunCase, channelStemOf, folderKey, unusedChannels } from '@tomokit/datasets/node/internal';
import { TomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { type ReadOptions, isDicomFolder, isVolumePath, shownNames } from '@tomokit/volume-io/node';
import { filesOf } from '../files.js';
import { type Listeners, tell } from '../listeners.js';
import { type ChannelFiles, groupChannels, withChannels } from './channels.js';

/** A case to predict. */
export type Input = Case & RunCase & ChannelFiles;

/** A DICOM scan is known by its pseudonym, unless a manifest has named it. */
export async function toInput(
  entry: ChannelFiles & Partial<Case>,
  options: ReadOptions,
  isNamed = false,
): Promise<Input> {
  const { path: input, name, pseudonym, isRandom } = await shownNames(entry.image, options);
  const own = { name: entry.channelFiles ? channelStemOf(entry.image) : name, ...entry, input };
  return pseudonym ? { ...own, isKeyed: !isNamed, isUnknown: isRandom } : own;
}

const keyOf = ({ name }: Input) => folderKey(name);

/**
 * Prefixes scans of the same name with the folders that differ: `a/ct` and `b/ct` give `a-ct` and `b-ct`.
 * DICOM scans that share their UIDs are numbered instead.
 */
function nameApart(scans: readonly Input[]): Input[] {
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

/** On Windows, Node can make a folder of such a name, but most programs cannot open or remove it. */
const isUnusable = ({ name }: Input): boolean =>
  process.platform === 'win32' && /^(con|prn|aux|nul|com\d|lpt\d)$|[. ]$/i.test(name);

function checkNames(cases: readonly Input[]): void {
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
  const names = (await readdir(path).catch(() => [])).filter((name) => !name.startsWith('.')).sort();
  const items = names.map((name) => join(path, name));
  const volumes = items.filter(isVolumePath);
  if (volumes.length === 0) return [path];
  const series: string[] = [];
  for (const item of items) if (await isDicomFolder(item)) series.push(item);
  // A volume file among the slices of a series is its mask or its copy.
  return series.length === 0 && (await isDicomFolder(path)) ? [path] : [...volumes, ...series];
}

/**
 * The cases of scans, folders of scans and data sets, and every file that belongs to them. With the names of a
 * model's `channels`, numbered files are joined into cases.
 */
export async function listCases(
  paths: readonly string[],
  options: ReadOptions & Listeners,
  channels?: readonly string[],
): Promise<{ cases: Input[]; files: string[] }> {
  const [listed, scans]: Input[][] = [[], []];
  const images = new Set<string>();
  for (const path of paths) {
    if (await isDataset(path)) {
      const { cases, layout, findings } = await readDataset(path, { checkFiles: false });
      // A model of several channels finds the files that a manifest leaves out.
      const told = findings.filter(({ code }) => code !== 'unlisted-channel' || !channels?.[1]);
      tell(options, [...told, ...(channels ? [] : unusedChannels(cases))], 'the data set');
      for (const entry of channels ? await withChannels(cases, layout, channels.length) : cases)
        listed.push(await toInput(entry, options, layout === 'manifest'));
    } else for (const image of await scansAt(resolve(path))) images.add(image);
  }
  const groups = channels
    ? groupChannels([...images], channels.length)
    : [...images].map((image) => ({ image }));
  for (const group of groups) scans.push(await toInput(group, options));
  const cases = [...listed, ...nameApart(scans)];
  checkNames(cases);
  return {
    cases,
    files: [...paths, ...filesOf(cases)],
  };
}

import { basename, isAbsolute, join, resolve, win32 } from 'node:path';
import { parseSpheres } from '@tomokit/annotations';
import type { Finding } from '@tomokit/volume';
import { caseName, isDicomFolder } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { type Case, type Split, healthy } from '../../dataset.js';
import { warnOf } from '../../findings.js';
import { adamNames } from '../lesions.js';
import { type Item, ifPresent, isVolume, listFolder, pathNamed, readJson, volumeNamed } from '../folders.js';
import { markIn } from '../readings.js';
import { type Layout, listingOf } from './layout.js';
import { sortsFiles } from './paired-files.js';

type CaseReader = (folder: string, items: readonly Item[]) => Promise<Omit<Case, 'name'> | undefined>;

/** The subfolders that `read` accepts as cases or, failing that, the root itself if it has a reference. */
async function casesIn(
  root: string,
  items: readonly Item[],
  read: CaseReader,
): Promise<{ cases: Case[]; findings: Finding[] }> {
  const cases: Case[] = [];
  const passedOver = items.filter(isVolume).map(({ name }) => name);
  const others: string[] = [];
  for (const { name, path } of items.filter((item) => item.isFolder && item.name !== '0Work')) {
    const found = !sortsFiles(name) && (await read(path, await listFolder(path)));
    if (found) cases.push({ name, ...found });
    else others.push(path);
  }
  if (cases.length > 0) {
    for (const path of others)
      passedOver.push((await isDicomFolder(path)) ? 'a DICOM folder' : basename(path));
    return { cases, findings: warnOf(passedOver, 'no-scan', 'these are not taken for cases') };
  }
  const alone = await read(root, items);
  return {
    cases: (alone?.annotation ?? alone?.label) ? [{ name: basename(root), ...alone }] : [],
    findings: [],
  };
}

const adamCase: CaseReader = async (folder, items) => {
  const scanIn = async (name: RegExp) => volumeNamed(await listFolder(pathNamed(items, name)), /^TOF$/i);
  const image = (await scanIn(/^orig$/i)) ?? (await scanIn(/^pre$/i));
  const locations = pathNamed(items, /^location\.txt$/i);
  if (!image && !locations) return undefined;
  return {
    image: image ?? volumeNamed(items, /^TOF$/i) ?? join(folder, 'orig', 'TOF.nii.gz'),
    annotation: locations ?? volumeNamed(items, /^aneurysms$/i),
    // A baseline and its follow-up are 10045B and 10045F.
    patient: basename(folder).replace(/(?<=\d)[BF]$/, ''),
    labelNames: adamNames,
  };
};

/** The ADAM challenge: `CASE/orig/TOF.nii.gz`, `location.txt` and `aneurysms.nii.gz`. */
export const adam: Layout = async (root, items) => {
  const { cases, findings } = await casesIn(root, items, adamCase);
  return listingOf('ADAM', cases, findings);
};

async function configuredPath(folder: string, path: unknown): Promise<string | undefined> {
  if (typeof path !== 'string' || path === '') return undefined;
  if (!isAbsolute(path) && !win32.isAbsolute(path)) return resolve(folder, path.replaceAll('\\', '/'));
  // An absolute path was often written on another machine, or before the folder was copied.
  return (await ifPresent(join(folder, win32.basename(path)))) ?? path;
}

/** This layout marks a healthy scan by a table without points. A damaged table is reported when loaded. */
const holdsNoPoints = (path: string): Promise<boolean> =>
  readText(path)
    .then((text) => parseSpheres(text).length === 0 && markIn(path, text) === undefined)
    .catch(() => false);

const scanName = /^(volume|ct|tof|scan|image|imaging)$/i;

const patientCase: CaseReader = async (folder, items) => {
  const file = pathNamed(items, /^config\.json$/i);
  const config = file ? await readJson(file) : {};
  const scans = items.filter((item) => {
    const stem = caseName(item.name);
    return (
      isVolume(item) && !/\.seg\.nrrd$/i.test(item.name) && (stem === basename(folder) || scanName.test(stem))
    );
  });
  const image =
    (await configuredPath(folder, config['init volume'])) ?? (scans.length === 1 && scans[0].path);
  if (!image) return undefined;
  const points =
    (await configuredPath(folder, config['pts aneurysm'])) ?? pathNamed(items, /^F\.(csv|fcsv|mrk\.json)$/i);
  return {
    image,
    annotation: points && (await holdsNoPoints(points)) ? healthy : points,
    label:
      pathNamed(items, /^segmentations$/i) ??
      volumeNamed(items, /^(segmentation|labels?)$/i) ??
      pathNamed(items, /\.seg\.nrrd$/i),
  };
};

const splitKeys = {
  'training list': 'train',
  'validation list': 'validation',
  'testing list': 'test',
} as const;

async function savedSplits(root: string): Promise<Map<string, Split>> {
  const file = await ifPresent(join(root, '0Work', 'split_pats.json'));
  const lists = file ? await readJson(file) : {};
  return new Map(
    Object.entries(splitKeys).flatMap(([key, split]) =>
      [lists[key]]
        .flat()
        .flatMap((path) => (typeof path === 'string' ? [[win32.basename(path), split] as const] : [])),
    ),
  );
}

/** One folder per patient, as in Assis et al. and the TotalSegmentator data set. */
export const patientFolders: Layout = async (root, items) => {
  const { cases, findings } = await casesIn(root, items, patientCase);
  const splits = await savedSplits(root);
  return listingOf(
    'patient folders',
    cases.map((entry) => ({ ...entry, split: splits.get(entry.name) })),
    findings,
  );
};

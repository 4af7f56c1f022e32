import { caseName, isDicomFolder, listDicomSeries } from '@tomokit/volume-io/node';
import { note } from '@tomokit/volume/internal';
import { isInside, volumeFiles } from '@tomokit/volume-io/node/internal';
import { type Item, listFolder } from '../folders.js';
import { type Layout, listingOf } from './layout.js';
import { sortsFiles } from './paired-files.js';

async function scansAmong(items: readonly Item[]): Promise<string[]> {
  const scans: string[] = [];
  for (const { name, path } of items.filter(({ isFolder }) => isFolder)) {
    const within = sortsFiles(name) ? await scansAmong(await listFolder(path)) : [];
    if (within.length > 0) scans.push(...within);
    else if (await isDicomFolder(path)) scans.push(path);
  }
  return scans;
}

/** The folder of the one scan that the root is read as, if it holds a study with a single volume. */
async function onlyScan(root: string, scans: readonly string[]): Promise<string | undefined> {
  if (scans.length === 0) return (await isDicomFolder(root)) ? root : undefined;
  // Comparing only the first and last folders saves reading every header of a cohort.
  const [[first], [last]] = await Promise.all([scans[0], scans.at(-1)!].map((scan) => listDicomSeries(scan)));
  if (first?.studyUid !== last?.studyUid) return undefined;
  const files = await volumeFiles(root);
  if (files[0] === root) return undefined;
  return scans.find((scan) => files.every((file) => isInside(scan, file))) ?? root;
}

/** A case for each DICOM folder, but not for the scouts and reformats of a study. */
export const dicomFolders: Layout = async (root, items) => {
  const scans = await scansAmong(items);
  const only = await onlyScan(root, scans);
  const cases = (only ? [only] : scans).map((image) => ({ name: caseName(image), image }));
  const message = 'each DICOM folder is taken for a case of another patient; a manifest can say otherwise';
  return listingOf('DICOM folders', cases, cases.length > 1 ? [note('dicom-folders', message)] : []);
};

import { isDicomFolder, shownNames } from '@tomokit/volume-io/node';
import type { Case } from '../../dataset.js';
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

/** A case for each DICOM folder, or the root itself if the slices lie there. */
export const dicomFolders: Layout = async (root, items) => {
  const scans = await scansAmong(items);
  const isSeries = scans.length === 0 && (await isDicomFolder(root));
  const cases: Case[] = [];
  for (const image of isSeries ? [root] : scans) cases.push({ name: (await shownNames(image)).name, image });
  return listingOf('DICOM folders', cases);
};

import { stat } from 'node:fs/promises';
import { dirname, relative, resolve } from 'node:path';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { aboutFile, tracked } from '@tomokit/volume/internal';
import { type Path, isDicomFolder, isVolumePath } from '@tomokit/volume-io/node';
import { isPrivatePath, shownPath } from '@tomokit/volume-io/node/internal';
import { fileSystemError, toPath } from '@tomokit/volume/node/internal';
import { type ListedCase, soundCases, withNameFaults } from '../case-problems.js';
import { mainChannel } from '../channels.js';
import { type Case, type Dataset, mapPaths, withoutBlanks } from '../dataset.js';
import type { LabelNames, Naming } from '../label-names.js';
import { volumesIn } from './channels.js';
import { isFolder, listFolder } from './folders.js';
import { namingBeside, readNamingIn } from './label-sidecars.js';
import { bids } from './layouts/bids.js';
import { adam, patientFolders } from './layouts/case-folders.js';
import { decathlon } from './layouts/decathlon.js';
import { dicomFolders } from './layouts/dicom-folders.js';
import type { Listing } from './layouts/layout.js';
import { listManifest, manifestFolder } from './layouts/manifest.js';
import { abdomenLayout, pairedFiles } from './layouts/paired-files.js';
import { namesAneurysm } from './lesion-masks.js';
import { withOwnSplit } from './own-split.js';
import { withPseudonyms } from './private-names.js';
import { readingsName, withReadings } from './readings.js';
import { listResults } from './results/model-labelled.js';

/** How a data set is read. */
export interface DatasetOptions extends TaskOptions, Pick<Case, 'prefer'> {
  /** Whether every file must exist. Default true; a batch that goes on past a bad case turns it off. */
  readonly checkFiles?: boolean;
  /** What the numbers of every case's masks mean, whatever the data set says. */
  readonly labelNames?: LabelNames;
  /** Resample masks that are on another grid than their scan's, instead of refusing them. */
  readonly resample?: boolean;
}

const mostChannels = 64;
const layouts = [manifestFolder, decathlon, bids, adam, patientFolders, pairedFiles];

/** Detects the layout. DICOM folders may be one study, so are cases only in the viewer or with readings. */
export async function recogniseFolder(path: string, isForReader = false): Promise<Listing | undefined> {
  const [folder, all] = [resolve(path), await listFolder(resolve(path))];
  const items = all.filter(({ name }) => !name.startsWith(readingsName));
  const takesDicom = isForReader || all.some(({ name }) => name === readingsName);
  for (const layout of takesDicom ? [...layouts, dicomFolders] : layouts) {
    const listing = await layout(folder, items);
    if (listing) return listing.file ? listing : withPseudonyms(listing);
  }
  return undefined;
}

/** Whether the path is a manifest or a folder in a known layout, and not a scan or a DICOM folder. */
export async function isDataset(location: Path): Promise<boolean> {
  const path = toPath(location);
  if (!(await isFolder(path))) return /\.(csv|tsv|txt)$/i.test(path);
  return (await recogniseFolder(path)) !== undefined;
}

async function missingFiles({ entry }: ListedCase, folder: string): Promise<string[]> {
  const checks: Promise<string[]>[] = [];
  const isPrivate = entry.image !== '' && (await isPrivatePath(entry.image));
  mapPaths(entry, (path, column) => {
    // Only a model that takes the other channels needs them.
    if (column === 'channel') return path;
    const shown = relative(folder, path);
    const hint = column === 'annotation' && !shown.includes('.') ? '; for a healthy scan, write none' : '';
    checks.push(
      stat(path).then(
        () => [],
        (error: unknown) => [
          `the ${column} ${fileSystemError('read', isPrivate ? `of ${entry.name}` : shown, error).message}${hint}`,
        ],
      ),
    );
    return path;
  });
  return (await Promise.all(checks)).flat();
}

/** The cases of a data set, each with the faults of its listing. */
export async function surveyDataset(path: string, options: DatasetOptions): Promise<Listing> {
  options.signal?.throwIfAborted();
  const listing = (await isFolder(path))
    ? ((await recogniseFolder(path)) ?? (await listResults(path)))
    : await listManifest(path);
  if (!listing) {
    throw new TomokitError(
      'bad-input',
      'this folder has no manifest.csv, and is in none of the known layouts (ADAM, BIDS, patient folders, AbdomenCT-1K, Decathlon, nnU-Net, images beside labels); add a manifest with the columns case and image, or for DICOM run tomokit index',
      { file: (await isDicomFolder(path)) ? await shownPath(path) : path },
    );
  }
  return completeListing(path, listing, options);
}

/** A cohort's scans are 4D if its first is. One that cannot be read is reported later. */
async function channelsInOneFile(
  first: Case | undefined,
  options: Pick<Case, 'prefer'>,
): Promise<Partial<Case>> {
  if (!first || first.channelFiles || !isVolumePath(first.image)) return {};
  const numbers = await volumesIn(first.image, mostChannels, options).catch(() => []);
  if (numbers.length < 2) return {};
  const { channelNames: given } = first;
  const channelNames = given?.length === numbers.length ? given : numbers.map((i) => `channel ${i}`);
  return { channelNames, volume: mainChannel(channelNames) };
}

export async function completeListing(
  path: string,
  listing: Listing,
  options: DatasetOptions,
): Promise<Listing> {
  const { checkFiles = true, labelNames, resample, prefer } = options;
  const folder = listing.file ? dirname(listing.file) : path;
  const shared = await readNamingIn(folder);

  /** The naming file nearest to a label map wins. A damaged one is reported when the map is loaded. */
  async function namingOf(entry: Case): Promise<Naming | undefined> {
    if (labelNames) return { labelNames };
    const own = entry.labelNames && entry;
    if (own ? own.labelNamesFrom !== abdomenLayout : !shared) return own;
    const map = entry.label ?? entry.annotation ?? '';
    if (!isVolumePath(map)) return shared ?? own;
    return namingBeside(map).then(
      (beside) => beside ?? shared ?? own,
      () => undefined,
    );
  }

  const fourD = await channelsInOneFile(listing.listed.at(0)?.entry, { prefer });

  async function complete(listed: Case): Promise<Case> {
    const { labelNames: names, labelNamesFrom, regions } = (await namingOf(listed)) ?? {};
    // Decathlon and nnU-Net keep aneurysm masks where they keep organs.
    const isAneurysm = !listing.file && listed.label && Object.values(names ?? {}).some(namesAneurysm);
    const entry = { ...listed, labelNames: names, labelNamesFrom, regions };
    return withoutBlanks({
      ...(isAneurysm && { annotation: entry.label }),
      ...entry,
      ...fourD,
      ...(resample && { resample }),
      prefer,
    });
  }

  const listed: ListedCase[] = [];
  for await (const [, item] of tracked(withNameFaults(listing.listed), 'listing cases', options)) {
    const missing = checkFiles ? await missingFiles(item, folder) : [];
    listed.push({ ...item, entry: await complete(item.entry), faults: [...(item.faults ?? []), ...missing] });
  }
  return withReadings(path, await withOwnSplit(folder, { ...listing, listed }));
}

/**
 * Reads a CSV manifest, or a folder in a known layout. The cases' paths come back absolute.
 * One error lists every bad name and missing file.
 */
export async function readDataset(location: Path, options: DatasetOptions = {}): Promise<Required<Dataset>> {
  const path = toPath(location);
  const { layout, listed, findings, file = path } = await surveyDataset(path, options);
  return { layout, cases: await aboutFile(file, () => soundCases(listed)), findings };
}

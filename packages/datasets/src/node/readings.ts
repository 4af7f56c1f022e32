import { existsSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { parseReading } from '@tomokit/annotations';
import { readMark } from '@tomokit/annotations/internal';
import { isTomokitError } from '@tomokit/volume';
import { caseName } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import type { ListedCase } from '../case-problems.js';
import { type Case, healthy, nameKey } from '../dataset.js';
import { warnOf } from '../findings.js';
import { scanOfSaved } from '../scan-id.js';
import { listFolder } from './folders.js';
import type { Listing } from './layouts/layout.js';
import { namesOfCase } from './private-names.js';
import { hasScanId } from './scan-id.js';

/** Holds `CASE.mrk.json` and `CASE.verdicts.json`, whatever the data set's layout. */
export const readingsName = 'tomokit-readings';

const isMarkupsPath = (path = ''): boolean => /\.mrk\.json$/i.test(path);

/** Whether a points file is marked as read. Only a saved reading has such a mark. */
export const markIn = (path: string, text: string): boolean | undefined =>
  isMarkupsPath(path) ? readMark(text) : undefined;

/** Two manifests in one folder may give one name to different scans, so each has readings of its own. */
export function readingsFolder(path: string, { file }: Pick<Listing, 'file'>): string {
  if (!file) return resolve(path, readingsName);
  const isMain = /^manifest\.csv$/i.test(basename(file));
  return resolve(dirname(file), isMain ? readingsName : `${readingsName}-${parse(file).name}`);
}

type State = 'unmarked' | 'foreign' | 'draft' | 'healthy' | 'read';

/** A file that cannot be read stays the case's annotation, so that loading it reports the fault. */
async function stateOf(path: string, { image }: Case): Promise<State> {
  try {
    const text = await readText(path);
    const mark = readMark(text);
    if (mark === undefined) return 'unmarked';
    const named = scanOfSaved(text);
    // A scan that cannot be read fails when it is loaded.
    if (named && !(await hasScanId(image, named, { fillNonFinite: 0 }).catch(() => true))) return 'foreign';
    return !mark ? 'draft' : parseReading(text).aneurysms.length > 0 ? 'read' : 'healthy';
  } catch (error) {
    if (isTomokitError(error)) return 'read';
    throw error;
  }
}

/** Whether the scan has a reading in another manifest's folder, or in that of a folder above the scan. */
function hasReadingIn(siblings: readonly string[], { name, image }: Case): boolean {
  const round = ['.', '..', '../..'].map((up) => resolve(image, up, readingsName));
  return [...siblings, ...round].some((folder) =>
    [name, caseName(image)].some((stem) => existsSync(join(folder, `${stem}.mrk.json`))),
  );
}

/** A saved reading takes the place of the annotation that the layout gives, and says whether the case is read. */
export async function withReadings(path: string, listing: Listing): Promise<Listing> {
  const folder = readingsFolder(path, listing);
  const items = (await listFolder(folder)).filter(({ name }) => isMarkupsPath(name));
  const siblings = (await listFolder(dirname(folder)))
    .filter(({ name }) => name.startsWith(readingsName))
    .map(({ path }) => path);
  const saved = new Map(items.map((item) => [nameKey(item.name), item]));
  const listed: ListedCase[] = [];
  const [replaced, unmarked, foreign, elsewhere]: string[][] = [[], [], [], []];
  for (const item of listing.listed) {
    const { annotation: original, ...entry } = item.entry;
    const keys = namesOfCase(entry).map((name) => nameKey(`${name}.mrk.json`));
    const apart = keys.map((key) => saved.get(key)?.path).find(Boolean);
    for (const key of keys) saved.delete(key);
    if (!apart && hasReadingIn(siblings, entry)) elsewhere.push(entry.name);
    const reading = apart ?? (isMarkupsPath(original) ? original : undefined);
    if (!reading) {
      listed.push(item);
      continue;
    }
    const state = await stateOf(reading, entry);
    if (apart && original) replaced.push(entry.name);
    if (apart && state === 'unmarked') unmarked.push(entry.name);
    if (state === 'foreign') foreign.push(entry.name);
    const counts = state === 'read' || (state === 'unmarked' && !apart);
    const annotation = state === 'healthy' ? healthy : counts && reading;
    listed.push({ ...item, entry: { ...entry, ...(annotation && { annotation }) }, reading });
  }
  const findings = [
    ...listing.findings,
    ...warnOf(
      replaced,
      'replaced',
      `their readings in ${readingsName} are used instead of their annotations`,
    ),
    ...warnOf(
      unmarked,
      'unmarked',
      'another program has saved their readings, so they are unread until they are marked in tomokit view',
    ),
    ...warnOf(
      foreign,
      'other-scan',
      'their readings were made on other scans, so they are unread until they are marked in tomokit view',
    ),
    ...warnOf(
      elsewhere,
      'elsewhere',
      `these cases were read under another folder or manifest, which counts only once the readings are copied to ${basename(folder)}`,
    ),
    ...warnOf(
      [...saved.values()].map(({ name }) => name),
      'no-scan',
      `these files of ${readingsName} belong to no case`,
    ),
  ];
  return { ...listing, listed, findings };
}

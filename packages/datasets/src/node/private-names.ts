// DICOM exports name folders and files after patients, so no message may show a DICOM case's paths.
import { basename } from 'node:path';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { caseName, isDicomLabels, shownNames } from '@tomokit/volume-io/node';
import { isPrivatePath, isPseudonym } from '@tomokit/volume-io/node/internal';
import type { ListedCase } from '../case-problems.js';
import { type Case, healthy } from '../dataset.js';
import type { Listing } from './layouts/layout.js';

/** What other files may call a case: its name and, if that is a pseudonym, its folder's. */
export const namesOfCase = ({ name, image }: Pick<Case, 'name' | 'image'>): string[] =>
  isPseudonym(name) ? [...new Set([name, caseName(image)])] : [name];

/** Renames pseudonymised cases to their folder names, where a stored run, study or split uses those. */
export function namedAsIn<Entry extends Case>(stored: Iterable<string>, cases: readonly Entry[]): Entry[] {
  const known = new Set(stored);
  return cases.map((entry) => ({
    ...entry,
    name: namesOfCase(entry).find((name) => known.has(name)) ?? entry.name,
  }));
}

/** A layout's listing, with pseudonyms for its DICOM cases. Those that share their UIDs are numbered. */
export async function withPseudonyms(listing: Listing): Promise<Listing> {
  const listed: ListedCase[] = [];
  const uses = new Map<string, number>();
  for (const item of listing.listed) {
    const { pseudonym } = await shownNames(item.entry.image);
    if (pseudonym) uses.set(pseudonym, (uses.get(pseudonym) ?? 0) + 1);
    const name = pseudonym && (uses.get(pseudonym) === 1 ? pseudonym : `${pseudonym}-${uses.get(pseudonym)}`);
    listed.push(name ? { ...item, entry: { ...item.entry, name } } : item);
  }
  // The skipped files that a warning lists may be named after patients too.
  const findings = listing.findings.map((finding) =>
    uses.size > 0 && finding.severity === 'warning'
      ? { ...finding, message: finding.message.replace(/: .*/s, ' (their names may be those of patients)') }
      : finding,
  );
  return { ...listing, listed, findings };
}

/** Replaces the paths in a message with words such as "the scan of CASE", if the scan or labels are DICOM. */
export async function withoutPaths(text: string, entry: Case, prediction?: string): Promise<string> {
  const { image, label, annotation, channelFiles = [], channelNames = [] } = entry;
  const areLabels = [label, annotation, prediction].map(
    async (path) => path && text.includes(path) && isDicomLabels(path),
  );
  const areScans = [image, ...channelFiles].map(async (path) => path && isPrivatePath(path));
  if (!image || !(await Promise.all([...areLabels, ...areScans])).includes(true)) return text;
  const channels = channelFiles.map((path, i) => [channelNames[i] ?? `channel ${i}`, path || undefined]);
  const roles = [...Object.entries({ scan: image, label, annotation, prediction }), ...channels]
    .filter((pair): pair is [string, string] => pair[1] !== undefined && pair[1] !== healthy)
    .sort((a, b) => b[1].length - a[1].length);
  let shown = text;
  for (const [role, path] of roles) {
    const [before, ...rest] = shown.split(path);
    // Files in a folder of masks or points may be named after the patient too.
    shown = [before, ...rest.map((after) => after.replace(/^[/\\].*?(?=: |$)/m, ' (one of its files)'))].join(
      `the ${role} of ${entry.name}`,
    );
    if (role !== 'scan' && basename(path).includes(caseName(image)))
      shown = shown.replaceAll(basename(path), `the ${role}`);
  }
  return shown;
}

/** Runs `work`, and rethrows its error with DICOM paths removed by `withoutPaths`. */
export async function aboutCase<Result>(
  entry: Case,
  work: () => Promise<Result>,
  prediction?: string,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!isTomokitError(error)) throw error;
    const message = await withoutPaths(error.message, entry, prediction);
    // It has no cause, as that would hold the path.
    throw message === error.message ? error : new TomokitError(error.code, message);
  }
}

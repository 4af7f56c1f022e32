// Before a run: matches its cases to the results already in the folder, so that none is lost.
import { join } from 'node:path';
import { isTomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { fileIdentity, fileSystemError, refusal, renameWhenFree } from '@tomokit/volume/node/internal';
import { type ReadOptions, caseName } from '@tomokit/volume-io/node';
import { isPrivatePath, isPseudonym, keyFileOf, readKey, updateKey } from '@tomokit/volume-io/node/internal';
import { ifPresent } from '../folders.js';
import { presentFiles, refuseForeign } from './case-files.js';
import { type StoredCase, isResultOf, readResults } from './read-results.js';
import { checkTable, folderKey, updateTable } from './table.js';

/** A case of a run. */
export interface RunCase {
  readonly name: string;
  readonly image: string;
  /** Its path for logs and tables, or its pseudonym if it is DICOM. */
  readonly input: string;
  /** Its name is a pseudonym, so its path goes in the key file. */
  readonly isKeyed?: boolean;
  /** It may be DICOM, but has no header to give a pseudonym, so `input` is a random one. */
  readonly isUnknown?: boolean;
}

/** A case with its earlier results in the folder, if any. */
export type ClaimedCase<Entry> = Entry & { readonly earlier?: StoredCase };

interface Claim {
  readonly task: string;
  /** The names of the files that the run writes for a case. */
  readonly files: readonly string[];
  readonly reading: ReadOptions;
}

/** A scan that cannot be read replaces nothing: its case will fail. */
const matchOf = (earlier: StoredCase, { image }: RunCase, reading: ReadOptions) =>
  isResultOf(earlier, image, reading).catch((error: unknown) => {
    if (isTomokitError(error)) return 'unreadable' as const;
    throw error;
  });

/** Finds a DICOM case's results under another name: a random pseudonym, or in version 1 its folder's name. */
function renamedFinder(stored: readonly StoredCase[], pathOf: (one: StoredCase) => string, claim: Claim) {
  const originOf = (one: StoredCase) =>
    /\((case-\w+)\)$/.exec(one.input ?? '')?.[1] ?? fileIdentity(pathOf(one));
  const origins = stored.map((one) => [originOf(one), one] as const);
  const byOrigin = new Map(groupBy(origins, ([origin]) => origin).map((same) => [same[0][0], same]));
  return async (entry: RunCase): Promise<StoredCase | undefined> => {
    const found = [entry.input, fileIdentity(entry.image)].flatMap((origin) => byOrigin.get(origin) ?? []);
    for (const [, one] of found.reverse()) {
      // A name that a manifest gave is the user's choice.
      const isFromPath = isPseudonym(one.name) || `-${one.name}`.endsWith(`-${caseName(entry.image)}`);
      if (isFromPath && (!one.record || (await matchOf(one, entry, claim.reading)))) return one;
    }
    return undefined;
  };
}

async function refuseOtherScan(entry: RunCase, earlier: StoredCase, path: string, claim: Claim) {
  const { record, folder, input } = earlier;
  if (!record || path === entry.input || fileIdentity(path) === fileIdentity(entry.image)) return;
  if (await matchOf(earlier, entry, claim.reading)) return;
  if ((await presentFiles(folder, record)).length === 0) return;
  const isShown = input && (isPseudonym(input) || !(await isPrivatePath(input)));
  throw refusal(folder, `this is a result for another scan${isShown ? `, ${input}` : ''}`);
}

/**
 * Pairs each case with its earlier results, and throws if the run would replace another scan's or task's, or
 * a user's file. Then it updates the key file, and renames earlier DICOM results to their pseudonyms.
 */
export async function claimResults<Entry extends RunCase>(
  out: string,
  cases: readonly Entry[],
  claim: Claim,
): Promise<{ cases: ClaimedCase<Entry>[]; rowCount: number; renamed: number }> {
  await checkTable(out);
  const [stored, key] = [await readResults(out), await readKey(keyFileOf(out))];
  if (stored.some(({ task }) => task && task !== claim.task))
    throw refusal(out, 'this holds results of another task');
  const pathOf = ({ name, input = '' }: StoredCase) => key.get(name) ?? input;
  const byName = new Map(stored.map((one) => [folderKey(one.name), one]));
  const taken = new Set(cases.map(({ name }) => folderKey(name)));
  const spare = stored.filter(({ name, input }) => input && !taken.has(folderKey(name)));
  const findRenamed = renamedFinder(spare, pathOf, claim);
  const claimed: ClaimedCase<Entry>[] = [];
  const renames: [StoredCase, Entry][] = [];
  for (let entry of cases) {
    let earlier = byName.get(folderKey(entry.name));
    if (earlier) {
      await refuseOtherScan(entry, earlier, pathOf(earlier), claim);
      // A name in other letter case or accents shares the folder, as it would on macOS.
      entry = { ...entry, name: earlier.name };
    } else if (entry.isKeyed) {
      earlier = await findRenamed(entry);
      if (earlier && taken.has(folderKey(earlier.name))) earlier = undefined;
      if (earlier) taken.add(folderKey(earlier.name));
      if (earlier && entry.isUnknown && isPseudonym(earlier.name)) entry = { ...entry, name: earlier.name };
      else if (earlier) renames.push([earlier, entry]);
    }
    if (entry.isUnknown && isPseudonym(earlier?.input ?? '')) entry = { ...entry, input: earlier!.input };
    await refuseForeign(earlier?.folder ?? join(out, entry.name), claim.files, earlier?.record);
    claimed.push({ ...entry, earlier });
  }

  const keyed = claimed.filter(({ isKeyed }) => isKeyed);
  await updateKey(keyFileOf(out), new Map(keyed.map(({ name, image }) => [name, image])));
  for (const [{ folder }, { name }] of renames) {
    if (!(await ifPresent(folder))) continue;
    await renameWhenFree(folder, join(out, name)).catch((error: unknown) => {
      throw fileSystemError('write', join(out, name), error);
    });
  }
  await updateTable(
    out,
    renames.map(([{ name: earlierName, status }, { name, input }]) => ({
      row: { case: name, input, status, error: '' },
      isPartial: true,
      earlierName,
    })),
  );
  const added = claimed.filter(({ earlier }) => !earlier).length;
  const renamed = renames.filter(([{ record }]) => record).length;
  return { cases: claimed, rowCount: stored.length + added, renamed };
}

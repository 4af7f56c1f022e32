import { basename, dirname, join, resolve } from 'node:path';
import { isTomokitError } from '@tomokit/volume';
import { aboutFile, warning } from '@tomokit/volume/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { type Case, nameKey, withoutBlanks } from '../dataset.js';
import { type OwnSplit, type Role, parseOwnSplit } from '../own-split.js';
import { isHeldOut } from '../splits.js';
import { ifPresent } from './folders.js';
import type { Listing } from './layouts/layout.js';
import { namesOfCase } from './private-names.js';

const foldsFile = 'splits_final.json';
const splitHeading = /(^|[,;\t|])[ "]{0,9}split[ "]{0,9}([,;\t|]|$)/im;

/** A table may also name a case's patient, as BIDS does. */
export function roleOfCase(own: OwnSplit, entry: Case): Role | undefined {
  const names = [...namesOfCase(entry), ...(entry.patient ? [entry.patient] : [])];
  return names.map((name) => own.get(nameKey(name))).find(Boolean);
}

/** nnU-Net keeps a data set's folds beside its preprocessed copy. */
function placesOfSplits(folder: string): string[] {
  const [parent, name] = [dirname(folder), basename(folder)];
  const copy = basename(parent) === 'nnUNet_raw' ? join(parent, '..', 'nnUNet_preprocessed', name) : folder;
  const tables = ['meta.csv', 'participants.tsv'].map((table) => join(folder, table));
  return [...new Set([...tables, join(copy, foldsFile), join(folder, foldsFile)])];
}

async function withSplitIn(file: string, listing: Listing): Promise<Listing> {
  const text = await readText(file);
  if (basename(file) !== foldsFile && !splitHeading.test(text)) return listing;
  const own = await aboutFile(file, () => parseOwnSplit(text));
  const hasSplit = listing.listed.some(({ entry }) => roleOfCase(own, entry));
  if (!hasSplit) {
    const finding = warning('no-split', `${basename(file)} names none of the cases, so it is not used`);
    return { ...listing, findings: [...listing.findings, finding] };
  }
  // A file of folds alone holds out no case, so the cases' own `split` is left as it is.
  const isFolds = [...own.values()].every(({ fold }) => fold !== undefined);
  const listed = listing.listed.map((item) => {
    const { split, fold } = roleOfCase(own, item.entry) ?? {};
    const entry = withoutBlanks({ ...item.entry, ...(!isFolds && { split }), fold });
    return isHeldOut(item.entry) ? item : { ...item, entry };
  });
  return { ...listing, listed };
}

/** Applies the data set's split files, unless a manifest has a split. Held-out cases stay held out. */
export async function withOwnSplit(folder: string, listing: Listing): Promise<Listing> {
  if (listing.file && listing.listed.some(({ entry }) => entry.split ?? entry.fold !== undefined))
    return listing;
  for (const file of placesOfSplits(resolve(folder))) {
    if (file === resolve(listing.file ?? '') || !(await ifPresent(file))) continue;
    listing = await withSplitIn(file, listing).catch((error: unknown) => {
      // Folds hold out no case permanently, so a bad file of folds is only a warning.
      if (!isTomokitError(error) || basename(file) !== foldsFile) throw error;
      const finding = warning('no-split', `these folds are not used: ${error.message}`);
      return { ...listing, findings: [...listing.findings, finding] };
    });
  }
  return listing;
}

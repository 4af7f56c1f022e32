import type { Finding } from '@tomokit/volume';
import type { ListedCase } from '../../case-problems.js';
import { type Case, withoutBlanks } from '../../dataset.js';
import type { Item } from '../folders.js';

/** What a layout lists. Paths are absolute, and need not exist. */
export interface Listing {
  readonly layout: string;
  readonly listed: readonly ListedCase[];
  readonly findings: readonly Finding[];
  /** The manifest, if there is one. */
  readonly file?: string;
}

/** Lists a folder's cases, or gives undefined if the folder has another layout. `items` is its content. */
export type Layout = (folder: string, items: readonly Item[]) => Promise<Listing | undefined>;

/** A listing, unless there is no case. */
export function listingOf(
  layout: string,
  cases: readonly Case[],
  findings: readonly Finding[] = [],
): Listing | undefined {
  const listed = cases.map((entry) => ({ entry: withoutBlanks(entry) }));
  return cases.length > 0 ? { layout, listed, findings } : undefined;
}

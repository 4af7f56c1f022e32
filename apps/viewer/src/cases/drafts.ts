import { fingerprint } from '../workers/fingerprint.js';
import type { Work } from './work.js';

/** Work that no file is known to hold, and what its file held when it began. */
export interface Draft {
  readonly work: Work;
  readonly base: Work;
}

const version = 1;

const prefixOf = (caseName: string): string =>
  `tomokit-draft:${fingerprint(new TextEncoder().encode(caseName))}:`;

/** A name may be a patient's, so it is not stored. It may also be that of another scan, so the voxels count too. */
export const draftKey = (caseName: string, scanFingerprint: string): string =>
  prefixOf(caseName) + scanFingerprint;

/** Throws if the browser stores nothing, or the draft is of a newer version. */
export function readDraft(key: string): Draft | undefined {
  const stored = JSON.parse(localStorage.getItem(key) ?? 'null') as (Draft & { version: number }) | null;
  if (stored && stored.version > version) throw new Error('a newer tomokit left unsaved work on this scan');
  return stored ?? undefined;
}

export function writeDraft(key: string, draft: Draft | undefined): void {
  if (draft) localStorage.setItem(key, JSON.stringify({ version, ...draft }));
  else localStorage.removeItem(key);
}

/** Whether some scan of this name has one. */
export function hasDraft(caseName: string): boolean {
  const prefix = prefixOf(caseName);
  try {
    return Object.keys(localStorage).some((key) => key.startsWith(prefix));
  } catch {
    // The browser stores nothing, which opening a case tells the user.
    return false;
  }
}

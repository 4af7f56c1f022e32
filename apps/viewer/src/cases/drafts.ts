// Unsaved work in localStorage. A draft's key is its case's location (`place`), its scan and its tab.
import { type Signal, signal } from '@preact/signals';
import type { WorldPoint } from '@tomokit/volume';
import { fingerprint } from '../workers/fingerprint.js';
import { findTabs } from './tabs.js';
import type { Work } from './work.js';

/** Unsaved work, and as `base` what the file held when the edits began. */
export interface Draft {
  readonly work: Work;
  readonly base: Work;
  /** The neck of a half-marked aneurysm, which has no dome yet. */
  readonly neck?: WorldPoint;
}

export interface Drafts {
  /** This tab's draft of the case, and those that closed tabs left. */
  readonly own: readonly Draft[];
  /** Drafts that closed tabs left on the same scan in other folders, such as another reader's copy. */
  readonly elsewhere: readonly Draft[];
  readonly notes: readonly string[];
  /** Stores a draft, which replaces all of `own`. Throws if the browser cannot store it. */
  keep(draft: Draft | undefined): void;
}

const [prefix, version] = ['tomokit-draft', 2];

/** A version 1 key has no tab, and its place is a fingerprint of the case's name. */
const storedKeys = (): { key: string; place: string; scan: string; tab?: string }[] =>
  Object.keys(localStorage).flatMap((key) => {
    const [kind, place, scan, tab] = key.split(':');
    return kind === prefix ? { key, place, scan, tab } : [];
  });

function readDraft(key: string): Draft | undefined {
  try {
    const stored = JSON.parse(localStorage.getItem(key)!) as Draft & { version: number };
    return stored.version <= version ? stored : undefined;
  } catch {
    return undefined;
  }
}

/** A copy in memory, so that switching cases loses nothing even without localStorage. */
const inMemory = new Map<string, Draft | undefined>();

async function openStored(place: string, scan: string): Promise<Drafts> {
  const { own: tab, isOtherOpen } = await findTabs();
  const ownKey = [prefix, place, scan, tab].join(':');
  const [own, elsewhere, notes]: [Draft[], Draft[], Set<string>] = [[], [], new Set()];
  const adopted: string[] = [];
  for (const found of storedKeys().filter((one) => one.scan === scan)) {
    const [draft, isHere] = [readDraft(found.key), !found.tab || found.place === place];
    if (found.tab && isOtherOpen(found.tab)) {
      if (isHere) notes.add('Another tab has unsaved work on this scan. It stays there until it is saved.');
    } else if (!draft) notes.add('This scan has unsaved work that is damaged, or of a newer tomokit.');
    else if (!isHere) elsewhere.push(draft);
    else if (found.key !== ownKey || !inMemory.has(place + scan)) {
      own.push(draft);
      if (found.key !== ownKey) adopted.push(found.key);
    }
  }
  function keep(draft: Draft | undefined): void {
    if (draft) localStorage.setItem(ownKey, JSON.stringify({ ...draft, version }));
    else localStorage.removeItem(ownKey);
    for (const key of adopted.splice(0)) localStorage.removeItem(key);
  }
  return { own, elsewhere, notes: [...notes], keep };
}

/** `place` is from the `CaseSource`, and `scan` is a fingerprint. Both are hashes, so no name is stored. */
export async function openDrafts(place: string, scan: string): Promise<Drafts> {
  const stored = await openStored(place, scan).catch((error: unknown): Drafts => ({
    own: [],
    elsewhere: [],
    notes: [],
    keep() {
      throw error;
    },
  }));
  const remembered = inMemory.get(place + scan);
  return {
    ...stored,
    own: remembered ? [remembered, ...stored.own] : stored.own,
    keep(draft) {
      inMemory.set(place + scan, draft);
      stored.keep(draft);
    },
  };
}

async function hasDraft(place: string, name: string): Promise<boolean> {
  const places = [place, fingerprint(new TextEncoder().encode(name))];
  const found = storedKeys().filter((one) => places.includes(one.place));
  if (found.length === 0) return false;
  const { isOtherOpen } = await findTabs();
  return found.some(({ tab }) => !tab || !isOtherOpen(tab));
}

/** Turns true if opening the case may bring back a draft. */
export function unsavedSignal(place: string, name: string): Signal<boolean> {
  const unsaved = signal(false);
  hasDraft(place, name).then(
    (has) => has && (unsaved.value = true),
    // Storage is unavailable. The user is told so when a case is opened.
    () => {},
  );
  return unsaved;
}

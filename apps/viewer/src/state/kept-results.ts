// The results that only this page has: a model's, or a dropped label map. They outlast opening another case.
import { signal } from '@preact/signals';
import { download } from '../cases/download.js';
import type { PackedMaps } from '../workers/scan.worker.js';
import { type Labelling, type Search, result, showResult } from './results.js';
import { type OpenScan, scan } from './view.js';

interface Kept {
  readonly found: Search | Labelling;
  /** The result's maps, compressed when the case is closed, since its worker then ends. */
  readonly maps?: Promise<PackedMaps>;
}

const kept = new Map<string, Kept>();

/** The `key` of each scan whose result is in no file. */
export const unsavedResults = signal<readonly string[]>([]);

function setUnsaved({ key }: OpenScan, isUnsaved: boolean): void {
  unsavedResults.value = [...unsavedResults.value.filter((one) => one !== key), ...(isUnsaved ? [key] : [])];
}

export function showOwnResult(owner: OpenScan, found: Kept['found'], { isUnsaved = false } = {}): void {
  kept.set(owner.key, { found });
  setUnsaved(owner, isUnsaved);
  showResult(found);
}

export function downloadResult(owner: OpenScan, ending: string, content: BlobPart): void {
  download(owner.stem, ending, content);
  setUnsaved(owner, false);
}

/** Call before closing a scan: copies its result's maps from the worker, which must live until it settles. */
export async function packResult(owner: OpenScan): Promise<unknown> {
  const own = kept.get(owner.key);
  if (!own) return undefined;
  const maps = own.maps ?? owner.worker.packMaps();
  kept.set(owner.key, { found: result.value ?? own.found, maps });
  return maps;
}

/** Shows the result that was kept for this scan. False if there is none. */
export async function showKeptResult(owner: OpenScan): Promise<boolean> {
  const own = kept.get(owner.key);
  if (!own?.maps) return false;
  const maps = await own.maps;
  const isWanted = (): boolean => scan.value === owner && !result.value;
  if (isWanted())
    await ('labels' in maps ? owner.worker.keepLabels(maps.labels) : owner.worker.keepSearch(maps));
  if (isWanted()) showResult(own.found);
  return true;
}

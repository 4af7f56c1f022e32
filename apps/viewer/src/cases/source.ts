import type { Signal } from '@preact/signals';
import type { StoredResult } from '../api.js';
import type { Work } from './work.js';

/** A case of the served folder, or one that was dropped. */
export interface CaseSource {
  readonly name: string;
  /** As far as its file says. */
  readonly read: Signal<boolean>;
  readonly unsaved: Signal<boolean>;
  /** Why it is known not to open. */
  readonly problem?: string;
  /** Its files are all at hand, so a series can be chosen among them. */
  readonly isDropped?: true;
  open(): Promise<{ scan: File[]; store: WorkStore }>;
  /** What `tomokit detect` or `tomokit segment` left in the folder. */
  result?(): Promise<StoredResult | null>;
}

/** Where a reader's work is kept. */
export interface WorkStore {
  /** A download may be cancelled or mislaid, and the page never hears of it. */
  readonly byDownload: boolean;
  /** `fault` says why the case's annotation could not be read. */
  load(): Promise<{ work: Work; notes: readonly string[]; fault?: string }>;
  /** Writes what differs from `saved`. False if a file has changed since `load`. */
  save(work: Work, saved: Work): Promise<boolean>;
}

import type { Signal } from '@preact/signals';
import type { Detection } from '@tomokit/annotations';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import type { Work } from './work.js';

/** A case of the served folder, or one that was dropped. */
export interface CaseSource {
  readonly name: string;
  /** As far as its file says. */
  readonly read: Signal<boolean>;
  readonly unsaved: Signal<boolean>;
  open(): Promise<CaseFiles>;
}

export interface CaseFiles {
  readonly scan: File[];
  readonly store: WorkStore;
  /** What `tomokit detect` or `tomokit segment` left in the folder. */
  readonly result?: () => Promise<StoredResult>;
}

/** Where a reader's work is kept. */
export interface WorkStore {
  /** A download may be cancelled or mislaid, and the page never hears of it. */
  readonly byDownload: boolean;
  load(): Promise<{ work: Work; notes: readonly string[] }>;
  /** Writes what differs from `saved`. False if a file has changed since `load`. */
  save(work: Work, saved: Work): Promise<boolean>;
}

/** A row of `volumes.csv`. */
export type Organ = Omit<OrganVolume, 'sides'>;

export type StoredResult =
  | { task: 'aneurysm'; detections: Detection[]; searched: File; threshold?: number }
  | { task: 'organs'; organs: Organ[]; labels: File };

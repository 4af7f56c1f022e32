import type { Signal } from '@preact/signals';
import type { ScanId } from '@tomokit/datasets';
import type { CaseDetails, CaseResults } from '../api.js';
import type { Work } from './work.js';

/** A case of the served folder, or one that was dropped. */
export interface CaseSource {
  /** No other case in the list has it. */
  readonly name: string;
  /** A hash that tells it from other cases, and from its copy in another folder. */
  readonly place: string;
  /** As far as its file says. */
  readonly read: Signal<boolean>;
  readonly unsaved: Signal<boolean>;
  /** Why it is known not to open. */
  readonly problem?: string;
  /** A word or two on what is amiss with it, for the list. */
  readonly flag: Signal<string | undefined>;
  /** Its files are all at hand, so a series can be chosen among them. */
  readonly isDropped?: true;
  /** Set for a dropped folder, which the commands know by a pseudonym and not by this name. */
  readonly isDicom?: boolean;
  /** The files of the label map that was dropped with it. */
  readonly labels?: File[];
  /** Those may be another scan's. */
  readonly sharesLabels?: boolean;
  open(): Promise<OpenedSource>;
  /** What `tomokit detect` or `tomokit segment` left in the folder. */
  results?(): Promise<CaseResults>;
}

/** The channels that a data set gives a case. */
export interface ListedChannels {
  readonly names: readonly string[];
  /** Unless it is 4D: the place of the scan among them, and how to get the files of each. */
  readonly apart?: {
    readonly main: number;
    readonly isNumbered: boolean;
    filesOf(i: number): Promise<File[]>;
  };
}

interface OpenedSource {
  readonly files: File[];
  readonly channels?: ListedChannels;
  readonly prefer?: CaseDetails['prefer'];
  /** What its downloads are called, given the pseudonym of a DICOM series. */
  stem(pseudonym?: string): string;
  store(scan: ShownScan): WorkStore;
}

/** The scan that a reader works on. */
export interface ShownScan {
  readonly stem: string;
  identity(): Promise<ScanId>;
  is(named: ScanId): Promise<boolean>;
}

export interface LoadedWork {
  readonly work: Work;
  readonly notes: readonly string[];
  /** Why the case's annotation could not be read. */
  readonly fault?: string;
  /** What its files hold, where they were made on another scan. */
  readonly ofOtherScan?: Work;
}

/** Where a reader's work is kept. */
export interface WorkStore {
  /** A download may be cancelled or mislaid, and the page never hears of it. */
  readonly byDownload: boolean;
  load(): Promise<LoadedWork>;
  /** Writes what differs from `saved`, all or nothing. False if a file has changed since `load`. */
  save(work: Work, saved: Work): Promise<boolean>;
  download(work: Work, saved: Work): Promise<void>;
}

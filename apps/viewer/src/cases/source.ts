import type { Signal } from '@preact/signals';
import type { ScanId } from '@tomokit/datasets';
import type { CaseDetails, CaseResults } from '../api.js';
import type { Work } from './work.js';

/** A case of the served folder, or one that was dropped. */
export interface CaseSource {
  /** Unique within the list of cases. */
  readonly name: string;
  /** A hash that tells it from other cases, and from its copy in another folder. */
  readonly place: string;
  /** Whether its saved file marks it as read. */
  readonly read: Signal<boolean>;
  readonly unsaved: Signal<boolean>;
  /** Why it cannot be opened, if that is known in advance. */
  readonly problem?: string;
  /** A short warning for the case list, such as "failed". */
  readonly flag: Signal<string | undefined>;
  /** Set for a dropped case. All its files are in the page, so any DICOM series among them can be chosen. */
  readonly isDropped?: true;
  /** Set for a dropped DICOM folder, which the commands know by a pseudonym and not by `name`. */
  readonly isDicom?: boolean;
  /** The files of the label map that was dropped with it. */
  readonly labels?: File[];
  /** True if `labels` may belong to another scan. */
  readonly sharesLabels?: boolean;
  open(): Promise<OpenedSource>;
  /** What `tomokit detect` or `tomokit segment` left in the folder. */
  results?(): Promise<CaseResults>;
}

/** The channels that a data set gives a case. */
export interface ListedChannels {
  readonly names: readonly string[];
  /** For channels in separate files: the index of the case's own scan, and how to get each one's files. */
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
  /** The work in the case's files, if they were made on another scan. */
  readonly ofOtherScan?: Work;
}

/** Where a reader's work is kept. */
export interface WorkStore {
  /** True if saving is a download, which may be cancelled or mislaid without the page knowing. */
  readonly byDownload: boolean;
  load(): Promise<LoadedWork>;
  /** Writes what differs from `saved`, all or nothing. False if a file has changed since `load`. */
  save(work: Work, saved: Work): Promise<boolean>;
  download(work: Work, saved: Work): Promise<void>;
}

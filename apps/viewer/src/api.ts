/**
 * What `tomokit view` answers, at addresses relative to the page's own. A failure has its cause as plain text.
 *
 * - `GET api/alive`: 204, at once.
 * - `GET api/folder`: a `Folder`, listed afresh; `null` if no folder was named.
 * - `GET api/cases/NAME`: `CaseDetails`.
 * - `PUT api/cases/NAME`: takes a `Saving`, and writes all of it or none. The answer is the new `SavedFiles`, or 412
 *   if either file has changed meanwhile.
 * - `GET api/results/NAME`: `CaseResults`.
 * - `GET api/references/NAME`: the case's own organs as NIfTI, numbered as in that result.
 * - `GET files/PATH`: a file, or 404.
 *
 * A path has `/` between its parts. Pass each part, and NAME, through `encodeURIComponent`.
 */
import type { Detection, Reading } from '@tomokit/annotations';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import type { Finding } from '@tomokit/volume';

export interface Folder {
  readonly name: string;
  readonly cases: readonly FolderCase[];
  /** At most one for each task. */
  readonly scores: readonly FolderScores[];
  /** About the folder as a whole, for the user. */
  readonly notes: readonly string[];
}

export interface FolderScores {
  /** Of an evaluation's `scores.json`. */
  readonly path: string;
  /** Those of the data set that was scored. Any one scan may have been replaced since. */
  readonly cases: readonly (readonly [scoredAs: string, name: string])[];
  /** False if nothing but their names shows that it is that data set. */
  readonly isProven: boolean;
}

export interface FolderCase {
  /** With its data set's folder before it, if there are several. */
  readonly name: string;
  /** A hash of where it is saved. */
  readonly place: string;
  /** Whether it counts as read for aneurysms. */
  readonly read: boolean;
  /** Why its scan cannot be opened, for the user. */
  readonly problem?: string;
  /** A word or two on what is amiss with it. */
  readonly flag?: string;
  /** Where it is saved. Neither file need exist. Absent if the case belongs to no data set, or they are links. */
  readonly saves?: Readonly<Record<SavedKind, string>>;
}

export type SavedKind = 'annotation' | 'verdicts';

/** Those of a case's two files that exist. */
export type SavedFiles = Partial<
  Record<SavedKind, { readonly name: string; readonly text: string; readonly etag: string }>
>;

/**
 * For each file, the `etag` that it had, if it existed, and its new `text`, if it changes, as `formatReading` and
 * `formatVerdicts` of @tomokit/annotations write it.
 */
export type Saving = Record<SavedKind, { readonly etag?: string; readonly text?: string }>;

export interface CaseDetails {
  /** In its data set. */
  readonly name: string;
  /** One volume file, a header and its voxels, or the chosen DICOM series: for `decodeFiles` of @tomokit/volume-io/browser. */
  readonly files: readonly string[];
  /** If its data set gives it several channels: their names, and unless it is 4D, the files of each. */
  readonly channels?: { readonly names: readonly string[]; readonly files?: readonly (readonly string[])[] };
  /** What to believe where its header contradicts itself. */
  readonly prefer?: 'sform' | 'qform' | 'pixdim';
  /** Its aneurysms, whatever their format. Edit these, and save with `formatReading(reading, text)`. */
  readonly reading: Reading;
  /** `reading` came from its annotation, if it has one. Either may have been made on another scan. */
  readonly saved: SavedFiles;
  /** For the user: what saving would replace. */
  readonly notes: readonly string[];
  /** Why its annotation is not shown. */
  readonly fault?: string;
}

interface Described {
  /** The name on its card. */
  readonly model?: string;
  readonly findings: readonly Finding[];
  readonly trainedOn?: boolean;
}

/** What `tomokit detect` left. `probability` and `searched` are paths. */
export interface StoredSearch extends Described {
  readonly task: 'aneurysm';
  readonly detections: readonly Detection[];
  readonly threshold: number;
  /** Not every result records it. */
  readonly minVolumeMm3?: number;
  readonly probability: string;
  readonly searched: string;
}

/** What `tomokit segment` left. `labels` is a path. */
export interface StoredLabelling extends Described {
  readonly task: 'organs';
  readonly volumes: readonly OrganVolume[];
  readonly labels: string;
  readonly hasReference: boolean;
}

export type StoredResult = StoredSearch | StoredLabelling;

/** What the folder's results hold for a case. */
export interface CaseResults {
  /** Computed from its scan, as the scan's content shows. */
  readonly own?: StoredResult;
  /** Of its name, where it has none of its own and nothing shows whose this is. */
  readonly unproven?: StoredResult;
  /** It has none of its own, and one of its name is another scan's. */
  readonly isOtherScan: boolean;
  /** In place of that of its `FolderCase`. */
  readonly flag?: string;
  /** For the user. */
  readonly notes: readonly string[];
}

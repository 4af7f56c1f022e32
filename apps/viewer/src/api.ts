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
  /** The path of an evaluation's `scores.json`. */
  readonly path: string;
  /** Each scored case's name in the scores and in this folder. Its scan may have been replaced since. */
  readonly cases: readonly (readonly [scoredAs: string, name: string])[];
  /** False if only the cases' names show that this is the data set that was scored. */
  readonly isProven: boolean;
}

export interface FolderCase {
  /** Prefixed with its data set's folder, if there are several data sets. */
  readonly name: string;
  /** A hash of where the case is saved, under which the browser keeps its drafts. */
  readonly place: string;
  /** Whether it counts as read for aneurysms. */
  readonly read: boolean;
  /** Why its scan cannot be opened, for the user. */
  readonly problem?: string;
  /** A short warning for the case list, such as "failed". */
  readonly flag?: string;
  /** The files to save to, which need not exist. Absent if the case has no data set, or for symlinks. */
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
  /** The case's name in its data set. */
  readonly name: string;
  /** One volume file, a header and its voxels, or the chosen DICOM series: for `decodeFiles` of @tomokit/volume-io/browser. */
  readonly files: readonly string[];
  /** For a multi-channel case: the channels' names and, unless it is one 4D file, the files of each. */
  readonly channels?: { readonly names: readonly string[]; readonly files?: readonly (readonly string[])[] };
  /** What to believe where its header contradicts itself. */
  readonly prefer?: 'sform' | 'qform' | 'pixdim';
  /** Its aneurysms, whatever their format. Edit these, and save with `formatReading(reading, text)`. */
  readonly reading: Reading;
  /** The saved files. `reading` came from the annotation, if any. Either file may belong to another scan. */
  readonly saved: SavedFiles;
  /** For the user: what saving would replace. */
  readonly notes: readonly string[];
  /** Why its annotation is not shown. */
  readonly fault?: string;
}

interface Described {
  /** The model's name, from its card. */
  readonly model?: string;
  readonly findings: readonly Finding[];
  readonly trainedOn?: boolean;
}

/** A result of `tomokit detect`. `probability` and `searched` are paths. */
export interface StoredSearch extends Described {
  readonly task: 'aneurysm';
  readonly detections: readonly Detection[];
  readonly threshold: number;
  /** Not every result records it. */
  readonly minVolumeMm3?: number;
  readonly probability: string;
  readonly searched: string;
}

/** A result of `tomokit segment`. `labels` is a path. */
export interface StoredLabelling extends Described {
  readonly task: 'organs';
  readonly volumes: readonly OrganVolume[];
  readonly labels: string;
  readonly hasReference: boolean;
}

export type StoredResult = StoredSearch | StoredLabelling;

/** What the folder's results hold for a case. */
export interface CaseResults {
  /** A result that was computed from this case's scan, as checked by the scan's content. */
  readonly own?: StoredResult;
  /** If there is no `own`: a result with the case's name, whose scan cannot be checked. */
  readonly unproven?: StoredResult;
  /** True if there is no `own`, and a result with the case's name was computed from another scan. */
  readonly isOtherScan: boolean;
  /** Replaces the `flag` of its `FolderCase`. */
  readonly flag?: string;
  /** For the user. */
  readonly notes: readonly string[];
}

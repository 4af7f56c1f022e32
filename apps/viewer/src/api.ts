/**
 * What `tomokit view` answers, at addresses relative to the page's own. A failure has its cause as plain text.
 *
 * - `GET api/folder`: a `Folder`, listed afresh; `null` if no folder was named.
 * - `GET api/cases/NAME`: `CaseDetails`.
 * - `GET api/results/NAME`: a `StoredResult`, or `null`.
 * - `GET api/references/NAME`: the case's own organs as NIfTI, numbered as in that result.
 * - `GET files/PATH`: a file, or 404. The files of `saves` come with an `ETag`.
 * - `PUT files/PATH`: only the files of `saves`, as `formatReading` and `formatVerdicts` of @tomokit/annotations
 *   write them. Send `If-Match: ETAG`, or `If-None-Match: *` for a new file. The answer is 204 with the new
 *   `ETag`, or 412 if the file has changed meanwhile.
 *
 * A path has `/` between its parts. Pass each part, and NAME, through `encodeURIComponent`.
 */
import type { Detection, Reading } from '@tomokit/annotations';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import type { Finding } from '@tomokit/volume';

export interface Folder {
  readonly name: string;
  readonly cases: readonly FolderCase[];
  /** The path of an evaluation's `scores.json`. */
  readonly scores?: string;
  /** About the folder as a whole, for the user. */
  readonly notes: readonly string[];
}

export interface FolderCase {
  readonly name: string;
  /** Whether it counts as read for aneurysms. */
  readonly read: boolean;
  /** Why its scan cannot be opened, for the user. */
  readonly problem?: string;
  /** Where to save. Neither file need exist. Absent if the case belongs to no data set, or they are links. */
  readonly saves?: { readonly annotation: string; readonly verdicts: string };
}

export interface CaseDetails {
  /** One volume file, a header and its voxels, or the chosen DICOM series: for `decodeFiles` of @tomokit/volume-io/browser. */
  readonly files: readonly string[];
  /** Its aneurysms, whatever their format. Edit these, and save with `formatReading(reading, text)`. */
  readonly reading: Reading;
  /** The content of `saves.annotation` that `reading` came from, if the file exists. */
  readonly saved?: { readonly text: string; readonly etag: string };
  /** For the user: what saving would replace. */
  readonly notes: readonly string[];
  /** Why its annotation is not shown. */
  readonly fault?: string;
}

interface Described {
  /** The name on its card. */
  readonly model?: string;
  readonly findings: readonly Finding[];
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

/**
 * What `tomokit view` answers, at addresses relative to the page's own. A failure has its cause as plain text.
 *
 * - `GET api/folder`: a `Folder`, listed afresh; `null` if no folder was named.
 * - `GET api/cases/NAME`: `CaseDetails`.
 * - `GET files/PATH`: a file, or 404. The files of `saves` come with an `ETag`.
 * - `PUT files/PATH`: only the files of `saves`, as `formatReading` and `formatVerdicts` of @tomokit/annotations
 *   write them. Send `If-Match: ETAG`, or `If-None-Match: *` for a new file. The answer is 204 with the new
 *   `ETag`, or 412 if the file has changed meanwhile.
 *
 * A path has `/` between its parts. Pass each part, and NAME, through `encodeURIComponent`.
 */
import type { Reading } from '@tomokit/annotations';
import type { WorldPoint } from '@tomokit/volume';

export interface Folder {
  readonly name: string;
  readonly cases: readonly FolderCase[];
  readonly evaluation?: FolderEvaluation;
  /** About the folder as a whole, for the user. */
  readonly notes: readonly string[];
}

export interface FolderCase {
  readonly name: string;
  /** Whether it counts as read for aneurysms. */
  readonly read: boolean;
  /** Why its scan cannot be opened, for the user. */
  readonly problem?: string;
  /** Its annotation's file or folder, in any format. `CaseDetails` has its aneurysms. */
  readonly annotation?: string;
  /** Where to save. Neither file need exist. Absent if the case belongs to no data set. */
  readonly saves?: { readonly annotation: string; readonly verdicts: string };
  /** The files of `tomokit detect`. */
  readonly detections?: {
    readonly csv: string;
    readonly probability: string;
    readonly searched: string;
    readonly threshold?: number;
  };
  /** The files of `tomokit segment`. `names` is JSON: `{"labels": {"liver": 1}}`. */
  readonly organs?: { readonly labels: string; readonly names: string; readonly volumes: string };
}

export interface CaseDetails {
  /** One volume file, a header and its voxels, or the chosen DICOM series: for `decodeFiles` of @tomokit/volume-io/browser. */
  readonly files: readonly string[];
  /** Its aneurysms, whatever their format. Edit these, and save with `formatReading(reading, text)`. */
  readonly reading: Reading;
  /** The content of `saves.annotation` that `reading` came from, if the file exists. */
  readonly saved?: { readonly text: string; readonly etag: string };
  /** For the user: what saving would replace, or why the annotation is not shown. */
  readonly notes: readonly string[];
}

export interface FolderEvaluation {
  readonly task: 'aneurysm' | 'organs';
  /** The misses from the largest down, then the false positives from the highest score down. */
  readonly mistakes: readonly FolderMistake[];
  /** For organs: each scored case, from the lowest mean Dice up. */
  readonly dice: readonly { readonly case: string; readonly dice: number }[];
}

export interface FolderMistake {
  /** The `name` of one of the folder's cases. */
  readonly case: string;
  readonly kind: 'miss' | 'false positive';
  /** RAS millimetres. */
  readonly centre: WorldPoint;
  /** Its diameter. A false positive has one if its detections are in the folder. */
  readonly sizeMm?: number;
  /** Of a false positive. */
  readonly score?: number;
}

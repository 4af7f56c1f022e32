import type { Finding } from '@tomokit/volume';
import { checkList, wrongArgument } from '@tomokit/volume/internal';
import type { GeometryOptions } from '@tomokit/volume-io';
import type { Naming } from './label-names.js';

export const splits = ['train', 'validation', 'test'] as const;
/** A case's role in a held-out split. */
export type Split = (typeof splits)[number];

/** One scan of a cohort, and what is known about it. */
export interface Case extends Naming, GeometryOptions {
  /** Unique in any letter case, and safe as the name of a folder. */
  readonly name: string;
  /** The scan's path. */
  readonly image: string;
  /** The index of the volume to use, if `image` is a 4D file. */
  readonly volume?: number;
  /** What its channels are called, in order, if the data set says or there are several. */
  readonly channelNames?: readonly string[];
  /** The path of each channel, if they are separate files. `image` is one of them. */
  readonly channelFiles?: readonly string[];
  /**
   * The path of aneurysm points, a mask or a folder of such files; or `none` for a scan read as healthy.
   * Absent if not yet read.
   */
  readonly annotation?: string;
  /** The path of an organ label map, or of a folder with one mask per organ. */
  readonly label?: string;
  /** The patient's id, shared by all scans of one person. */
  readonly patient?: string;
  readonly split?: Split;
  /** Its fold in the data set's own cross-validation. */
  readonly fold?: number;
  /** The organs that were outlined in this case. Default: all that its labels name. */
  readonly labelled?: readonly string[];
  /** Whether a mask on another grid is resampled in world space. By default it is refused. */
  readonly resample?: boolean;
  /** The manifest's other columns, such as `scanner`. They may identify a patient, so are never written. */
  readonly columns?: Readonly<Record<string, string>>;
}

/** A list of cases. `readDataset` fills every field; one that you build needs only `cases`. */
export interface Dataset {
  readonly cases: Case[];
  /** The layout that was recognised, such as `manifest` or `ADAM`. */
  readonly layout?: string;
  /** Warnings and notes about the data set as a whole. */
  readonly findings?: readonly Finding[];
}

/** Which of a case's two references is meant: aneurysms or organs. */
export type ReferenceColumn = 'annotation' | 'label';

/** The annotation of a scan that was read and has no aneurysm. */
export const healthy = 'none';

/** Throws if the argument is not a case, as when it is a path or a whole data set. */
export function checkCase(entry: Case): void {
  if (typeof entry?.name !== 'string') throw wrongArgument(entry, 'a case', "one of a data set's cases");
}

export function checkCases(cases: readonly Case[]): void {
  checkList(cases, "a data set's cases");
  cases.forEach(checkCase);
}

/** Equal for names that macOS or Windows would give one folder. */
export const nameKey = (name: string): string => name.normalize().toLowerCase();

/** The case without the fields that have no value. */
export const withoutBlanks = (entry: Case): Case =>
  Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined)) as Case;

/** A copy of the case with each of its paths replaced. */
export function mapPaths(entry: Case, change: (path: string, column: string) => string): Case {
  const { image, channelFiles, annotation, label } = entry;
  return {
    ...entry,
    image: image && change(image, 'image'),
    ...(channelFiles && { channelFiles: channelFiles.map((path) => path && change(path, 'channel')) }),
    ...(annotation && annotation !== healthy && { annotation: change(annotation, 'annotation') }),
    ...(label && { label: change(label, 'label') }),
  };
}

/** Hashes that identify a scan, whatever its name. It has `file`, `voxels` or both. */
export interface ScanId {
  /** SHA-256 of its file, if it is one file. This spares decoding a scan that has not changed. */
  readonly file?: string;
  /** SHA-256 of samples of its files. Readings store this, since every command checks all of them. */
  readonly sample?: string;
  /** Its `scanHash`. */
  readonly voxels?: string;
  /** The bounding box of its voxel centres in world mm: the minimum x, y and z, then the maximum. */
  readonly boundsMm?: readonly number[];
}

// Apart from source.ts, whose types need the optional dicom-parser.
import type { Grid, Vec3 } from '@tomokit/volume';

/** One of a scan's own slices. */
export interface SourceSlice {
  readonly sopClassUid: string;
  readonly sopInstanceUid: string;
  readonly seriesUid: string;
  /** From 1, in a file of several frames. */
  readonly frame?: number;
  /** Of its first pixel, in LPS millimetres, as its file states it. */
  readonly position: Vec3;
  /** The nearest plane of the grid. */
  readonly plane: number;
}

/** What a result must repeat to be filed with a DICOM scan, and to point at its images. It identifies the patient. */
export interface DicomSource extends Grid {
  readonly modality: string;
  readonly studyUid: string;
  /** Its frame of reference; empty if it states none. */
  readonly frameUid: string;
  /** The directions along a row and down a column in LPS, and the spacing of rows and of columns, as stated. */
  readonly orientation: readonly number[];
  readonly pixelSpacingMm: readonly number[];
  /** In order along the grid's third axis. */
  readonly slices: readonly SourceSlice[];
  /** The first file's attributes of the patient, study and series, as stored, by tags such as `00100010`. */
  readonly attributes: Readonly<Record<string, Uint8Array>>;
}

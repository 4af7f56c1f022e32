// Kept separate from source.ts, whose types need the optional dicom-parser.
import type { Grid, Vec3 } from '@tomokit/volume';

/** One slice of a DICOM scan as it is stored, before any resampling. */
export interface SourceSlice {
  readonly sopClassUid: string;
  readonly sopInstanceUid: string;
  readonly seriesUid: string;
  /** The frame number, from 1, in a multi-frame file. */
  readonly frame?: number;
  /** The position of its first pixel (ImagePositionPatient), in LPS millimetres. */
  readonly position: Vec3;
  /** The z index of the nearest plane of the grid. */
  readonly plane: number;
}

/** The headers that a DICOM result needs to reference a scan and its study. They identify the patient. */
export interface DicomSource extends Grid {
  readonly modality: string;
  readonly studyUid: string;
  /** The FrameOfReferenceUID; empty if the scan has none. */
  readonly frameUid: string;
  /** ImageOrientationPatient (LPS), as stored. `pixelSpacingMm` is PixelSpacing: rows, then columns. */
  readonly orientation: readonly number[];
  readonly pixelSpacingMm: readonly number[];
  /** In order along the grid's third axis. */
  readonly slices: readonly SourceSlice[];
  /** The first file's attributes of the patient, study and series, as stored, by tags such as `00100010`. */
  readonly attributes: Readonly<Record<string, Uint8Array>>;
}

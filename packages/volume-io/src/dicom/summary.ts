import type { Finding, TomokitError, Vec3 } from '@tomokit/volume';

/** The segments of a DICOM Segmentation or RT Structure Set, and the UIDs of the scan it refers to. */
export interface DicomLabels {
  /** `SEG` or `RTSTRUCT`. */
  readonly modality: string;
  readonly names: string[];
  /** Whether every segment is marked AUTOMATIC, that is, made without manual correction. */
  readonly isAutomatic: boolean;
  readonly frameUids: string[];
  readonly seriesUids: string[];
  readonly imageUids: string[];
}

/** A DICOM series, or one of the volumes of a series that holds several. */
export interface DicomSeries {
  readonly number?: number;
  /** The index of this volume, from 0, if the series holds several. */
  readonly volume?: number;
  /** How it differs from the series' other volumes, such as `echo 2`. */
  readonly variant?: string;
  /** The part of MR's complex signal, unless it is the magnitude. */
  readonly component?: 'phase' | 'real' | 'imaginary';
  readonly modality: string;
  /** The series description. Like the paths in `files`, it may contain the patient's name. */
  readonly description: string;
  readonly imageType: string;
  /** `slices` means too few slices for a volume. `other` is a report, a picture, labels or the like. */
  readonly kind: 'volume' | 'scout' | 'projection' | 'slices' | 'other';
  readonly files: string[];
  readonly size?: Vec3;
  readonly spacingMm?: Vec3;
  /** The earliest acquisition time, as HHMMSS; empty if it is not stated. */
  readonly acquisitionTime: string;
  readonly findings: Finding[];
  /** Why it cannot be read. */
  readonly fault?: TomokitError;
  readonly studyUid: string;
  readonly seriesUid: string;
  /** The FrameOfReferenceUID. */
  readonly frameUid: string;
  readonly imageUids: string[];
  /** Set for a Segmentation or RT Structure Set, whose `kind` is `other`. */
  readonly labels?: DicomLabels;
  /** The patient's ID, or else name and birth date. Keep it out of logs. */
  readonly patientKey: string;
  /** The parts of the patient's name, the ID, the birth date and the accession number. */
  readonly identifiers: string[];
}

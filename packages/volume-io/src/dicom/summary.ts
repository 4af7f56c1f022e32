import type { Finding, TomokitError, Vec3 } from '@tomokit/volume';

/** What a Segmentation or an RT Structure Set holds, and the scan that it names. */
export interface DicomLabels {
  /** `SEG` or `RTSTRUCT`. */
  readonly modality: string;
  readonly names: string[];
  /** Whether a program made them all, with no one's correction. */
  readonly isAutomatic: boolean;
  readonly frameUids: string[];
  readonly seriesUids: string[];
  readonly imageUids: string[];
}

/** A DICOM series, or one of the volumes of a series that holds several. */
export interface DicomSeries {
  readonly number?: number;
  /** Its place, from 0, if the series holds several volumes. */
  readonly volume?: number;
  /** How it differs from those, such as `echo 2`. */
  readonly variant?: string;
  /** The part of MR's complex signal, unless it is the magnitude. */
  readonly component?: 'phase' | 'real' | 'imaginary';
  readonly modality: string;
  /** Free text, which may name the patient, as `files` may. */
  readonly description: string;
  readonly imageType: string;
  /** `slices` are too few to be a volume. `other` is a report, a picture or the like. */
  readonly kind: 'volume' | 'scout' | 'projection' | 'slices' | 'other';
  readonly files: string[];
  readonly size?: Vec3;
  readonly spacingMm?: Vec3;
  /** The earliest, as HHMMSS; empty if it is not stated. */
  readonly acquisitionTime: string;
  readonly findings: Finding[];
  /** Why it cannot be read. */
  readonly fault?: TomokitError;
  readonly studyUid: string;
  readonly seriesUid: string;
  /** Its frame of reference. */
  readonly frameUid: string;
  readonly imageUids: string[];
  /** If it is one file of labels. Its kind is then `other`. */
  readonly labels?: DicomLabels;
  /** The patient's ID, or else name and birth date. Keep it out of logs. */
  readonly patientKey: string;
  /** The parts of the patient's name, the ID, the birth date and the accession number. */
  readonly identifiers: string[];
}

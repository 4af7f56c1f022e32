import type { Vec3, WorldPoint } from '@tomokit/volume';
import type { Code } from './codes.js';
import type { Terms } from './terms.js';

/** One number of a report. */
export interface Quantity {
  readonly name: Code;
  readonly value: number;
  /** In UCUM. */
  readonly unit: Code;
  /** Which statistic it is, such as the mean. */
  readonly derivation?: Code;
  /** For a length: its end points, in RAS millimetres. */
  readonly ends?: readonly [WorldPoint, WorldPoint];
}

/** A structure or a finding. */
export interface Region {
  /** Its value in the label map. */
  readonly label: number;
  /** All its label values, if it has several. Regions may share values, as a kidney includes its tumour. */
  readonly labels?: readonly number[];
  readonly name: string;
  /** Default: `termsOfName(name)`. */
  readonly terms?: Terms;
  /** Red, green and blue from 0 to 1. Default: the label's colour in tomokit's NIfTI and NRRD files. */
  readonly colour?: Vec3;
  readonly quantities?: readonly Quantity[];
  /** The point to report if the region has no voxels. A region with neither is left out. */
  readonly centre?: WorldPoint;
  readonly comment?: string;
}

/** The name and version of the model or program that made the labels. */
export interface Algorithm {
  readonly name: string;
  readonly version: string;
}

/** A region with the codes and tracking UID that the Segmentation and the report share. */
export interface Tracked extends Region {
  readonly terms: Terms;
  readonly uid: string;
  /** Its number in the Segmentation, if it has voxels there. */
  readonly segment?: number;
}

export const labelsOf = ({ label, labels = [label] }: Region): readonly number[] => labels;

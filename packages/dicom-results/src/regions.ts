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
  /** Of a length: where it was measured. */
  readonly ends?: readonly [WorldPoint, WorldPoint];
}

/** A structure or a finding. */
export interface Region {
  /** Its value in the label map. */
  readonly label: number;
  /** All its values, if it has several. Others may share them, as a kidney holds its tumour. */
  readonly labels?: readonly number[];
  readonly name: string;
  /** Default: `termsOfName(name)`. */
  readonly terms?: Terms;
  /** Red, green and blue from 0 to 1. Default: the label's colour in tomokit's NIfTI and NRRD files. */
  readonly colour?: Vec3;
  readonly quantities?: readonly Quantity[];
  /** Where the report points if the region has no voxels. With neither, it is left out. */
  readonly centre?: WorldPoint;
  readonly comment?: string;
}

/** What made the labels. */
export interface Algorithm {
  readonly name: string;
  readonly version: string;
}

/** A region as both files know it. */
export interface Tracked extends Region {
  readonly terms: Terms;
  readonly uid: string;
  /** Its number in the Segmentation, if it has voxels there. */
  readonly segment?: number;
}

export const labelsOf = ({ label, labels = [label] }: Region): readonly number[] => labels;

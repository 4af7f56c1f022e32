import { type Finding, type Grid, TomokitError, type Vec3, axisCodes, spacingMm } from '@tomokit/volume';
import type { DataType, DataTypeName } from './data-types.js';
import type { Compression, Source } from './source.js';

/** A named part of a segmentation: the voxels of layer `layer` that hold `label`. */
export interface Segment {
  readonly name: string;
  readonly label: number;
  readonly layer: number;
}

/** A label's number and its name. */
export type NamedLabel = Pick<Segment, 'name' | 'label'>;

/** What a scan's headers say, without their free text. */
export interface Description extends Pick<VolumeInfo, 'format' | 'placedBy' | 'slope' | 'intercept'> {
  readonly grid: Grid;
  readonly type: DataType;
  readonly findings: Finding[];
  readonly modality?: string;
  readonly segments?: Segment[];
  /** The number of interleaved values per voxel. Only a segmentation has more than one. */
  readonly layers?: number;
}

/** Where a file's voxels are, and how they are coded. */
export interface Storage {
  readonly source: Source;
  readonly start: number;
  readonly compression?: Compression;
  /** Inflated bytes before the voxels. −1 means that the voxels come last. */
  readonly skip: number;
  readonly coding: 'little-endian' | 'big-endian' | 'text';
}

/** One of the volumes of a 4D file. */
export interface Part {
  readonly index: number;
  readonly count: number;
  /** How many consecutive stored values belong to the same volume. */
  readonly run: number;
}

export interface Header extends Description {
  readonly storage: Storage;
  readonly part?: Part;
}

/** A scan's geometry, data type and other header facts, without free text. It is also a `Grid`. */
export interface VolumeInfo extends Grid {
  readonly format: 'NIfTI-1' | 'NIfTI-2' | 'Analyze' | 'NRRD' | 'MetaImage' | 'DICOM';
  /** The part of the header that gave the affine. `spacing` means that it states no orientation. */
  readonly placedBy: 'sform' | 'qform' | 'directions' | 'slice positions' | 'spacing';
  readonly slope: number;
  readonly intercept: number;
  /** The type stored in the file, before `slope` and `intercept`. */
  readonly dataType: DataTypeName;
  readonly spacingMm: Vec3;
  /** Where the array's axes point, such as `LPS`. */
  readonly axisCodes: string;
  /** The DICOM modality, such as `CT` or `MR`. No other format states it. */
  readonly modality?: string;
  /** The names in a `.seg.nrrd`, or in a NIfTI file's label table. */
  readonly segments: Segment[];
  readonly findings: Finding[];
}

export function infoOf(description: Description): VolumeInfo {
  const { format, grid, placedBy, type, slope, intercept, modality, segments = [], findings } = description;
  return {
    format,
    ...grid,
    spacingMm: spacingMm(grid.affine),
    axisCodes: axisCodes(grid.affine),
    placedBy,
    dataType: type.name,
    slope,
    intercept,
    ...(modality && { modality }),
    segments,
    findings,
  };
}

export function damagedHeader(fault: string, cause?: unknown): TomokitError {
  return new TomokitError('bad-input', `the header is damaged: ${fault}; export the volume again`, { cause });
}

export function notOneVolume(lengths: readonly number[]): TomokitError {
  const advice =
    lengths.length > 3
      ? 'save the one 3D volume that you need as a file of its own'
      : 'a volume has three axes';
  return new TomokitError(
    'unsupported',
    `this is a ${lengths.length}D image (${lengths.join('×')}); ${advice}`,
  );
}

/** Which volume to read from a file or series that holds several. */
export interface PartOptions {
  /** Which volume to read, from 0, of a 4D file or of a DICOM series that holds several. */
  readonly volume?: number;
}

/** Locates the requested volume of a 4D array, whose non-spatial axes are `others`. Undefined for 3D. */
export function partOf(lengths: number[], others: number[], { volume }: PartOptions): Part | undefined {
  const [axis, another] = others.filter((at) => lengths[at] > 1);
  if (another !== undefined) throw notOneVolume(lengths);
  const count = lengths[axis] ?? 1;
  if (volume === undefined && count > 1) {
    throw new TomokitError(
      'unsupported',
      `this is a ${lengths.length}D image (${lengths.join('×')}); take one of its ${count} volumes, as \`tomokit convert --volume 0\` does`,
    );
  }
  const index = volume ?? 0;
  if (!(Number.isInteger(index) && index >= 0 && index < count))
    throw new TomokitError('bad-argument', `there is no volume ${index}; the last is ${count - 1}`);
  return count > 1 ? { index, count, run: lengths.slice(0, axis).reduce((a, b) => a * b, 1) } : undefined;
}

export function notScalar(what: string): TomokitError {
  return new TomokitError(
    'unsupported',
    `the voxels are ${what}; save the volume with one integer or real number a voxel`,
  );
}

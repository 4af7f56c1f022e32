import { TomokitError, type Vec3, perAxis } from '@tomokit/volume';
import { NIFTI1, NIFTI2 } from 'nifti-reader-js';
import { damagedHeader } from '../header.js';

export const headerBytes = { 1: 348, 2: 540 };

export interface NiftiFields {
  readonly version: 1 | 2;
  readonly fields: NIFTI1 | NIFTI2;
  /** The sform's three rows. */
  readonly sformRows: number[];
  /** The length of every axis, time included. */
  readonly lengths: number[];
  readonly size: Vec3;
  /** The voxel at the world's origin, if an Analyze header states it. */
  readonly centre?: Vec3;
}

export function shortHeaderError(): TomokitError {
  return new TomokitError(
    'bad-input',
    'the file is too short for a NIfTI header: it is truncated, or not NIfTI',
  );
}

function lengthsOf([rank, ...lengths]: number[]): number[] {
  if (!(rank >= 1 && rank <= 7)) throw damagedHeader(`it gives ${rank} dimensions`);
  const used = lengths.slice(0, rank);
  // Some writers leave an unused time axis at 0.
  if (used.some((length, axis) => length < (axis < 3 ? 1 : 0)))
    throw damagedHeader(`its size is ${used.join('×')}`);
  return used;
}

/** The origin voxel, which SPM stores (from 1) in a text field. The plausibility test is nibabel's. */
function spmCentre(view: DataView, littleEndian: boolean, size: Vec3): Vec3 | undefined {
  const origin = perAxis((axis) => view.getInt16(253 + 2 * axis, littleEndian));
  const isPlausible =
    origin.some(Boolean) && origin.every((at, axis) => at > -size[axis] && at < 2 * size[axis]);
  return isPlausible ? perAxis((axis) => origin[axis] - 1) : undefined;
}

export function parseFields(start: Uint8Array, version: 1 | 2, isAnalyze: boolean): NiftiFields {
  if (start.length < headerBytes[version]) throw shortHeaderError();
  const { buffer } = Uint8Array.from(start.subarray(0, headerBytes[version]));
  const fields = version === 1 ? new NIFTI1() : new NIFTI2();
  try {
    fields.readHeader(buffer);
  } catch (error) {
    throw damagedHeader('it misstates its own length', error);
  }
  // For NIfTI-1 the parser's `affine` is whichever form has the higher code, so it may not be the sform.
  const view = new DataView(buffer);
  const sformRows = Array.from({ length: 12 }, (_, i) =>
    version === 1 ? view.getFloat32(280 + 4 * i, fields.littleEndian) : fields.affine[i >> 2][i & 3],
  );
  const lengths = lengthsOf(fields.dims);
  const size = perAxis((axis) => lengths[axis] ?? 1);
  if (!isAnalyze) return { version, fields, sformRows, lengths, size };
  // These bytes mean something else in Analyze.
  fields.qform_code = fields.sform_code = fields.xyzt_units = 0;
  return { version, fields, sformRows, lengths, size, centre: spmCentre(view, fields.littleEndian, size) };
}

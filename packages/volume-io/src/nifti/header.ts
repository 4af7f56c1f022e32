import { TomokitError, type Vec3, perAxis } from '@tomokit/volume';
import { NIFTI1, NIFTI2 } from 'nifti-reader-js';
import type { ByteReader } from '../byte-reader.js';
import { assertWithinLimits } from '../limits.js';
import { type DataType, dataTypeOfCode } from './data-types.js';

export interface Header {
  readonly version: 1 | 2;
  readonly fields: NIFTI1 | NIFTI2;
  /** The sform's three rows. */
  readonly sformRows: number[];
  readonly size: Vec3;
  readonly type: DataType;
  readonly slope: number;
  readonly intercept: number;
  /** What lies between the header and the voxels. */
  readonly extensionBytes: number;
}

const headerBytes = { 1: 348, 2: 540 };
const mostExtensionBytes = 2 ** 28;

const otherFormats: [name: string, signature: RegExp][] = [
  ['the header of a .hdr and .img pair', /^(.{344}ni1\0|.{4}ni2\0)/s],
  ['an Analyze header', /^(\\.\0\0|\0\0.\\)/s],
  ['a DICOM file', /^.{128}DICM/s],
  ['a NRRD file', /^NRRD/],
  ['a MetaImage file', /^(ObjectType|NDims) *=/],
  ['a zip archive', /^PK/],
  ['a Git LFS pointer, not the scan itself', /^version https:\/\/git-lfs/],
];

function versionOf(start: Uint8Array): 1 | 2 {
  if (start.length === 0) throw new TomokitError('bad-input', 'the file is empty');
  const text = String.fromCharCode(...start);
  if (text.startsWith('n+1', 344)) return 1;
  if (text.startsWith('n+2', 4)) return 2;
  if (start.length < headerBytes[1] && !/^(NRRD|ObjectType|NDims|version )/.test(text))
    throw shortHeaderError();
  const format = otherFormats.find(([, signature]) => signature.test(text));
  throw new TomokitError(
    'unsupported',
    `this is ${format?.[0] ?? 'not a NIfTI file'}; only NIfTI volumes in a single .nii or .nii.gz file are read`,
  );
}

function shortHeaderError(): TomokitError {
  return new TomokitError(
    'bad-input',
    'the file is too short for a NIfTI header: it is truncated, or not NIfTI',
  );
}

function damaged(fault: string, cause?: unknown): TomokitError {
  return new TomokitError('bad-input', `the header is damaged: ${fault}; export the volume again`, { cause });
}

function sizeOf([rank, ...lengths]: number[]): Vec3 {
  if (!(rank >= 1 && rank <= 7)) throw damaged(`it gives ${rank} dimensions`);
  const used = lengths.slice(0, rank);
  // Some writers leave an unused time axis at 0.
  if (used.some((length, axis) => length < (axis < 3 ? 1 : 0)))
    throw damaged(`its size is ${used.join('×')}`);
  if (used.slice(3).some((length) => length > 1)) {
    throw new TomokitError(
      'unsupported',
      `this is a ${rank}D image (${used.join('×')}); save the one 3D volume that you need as a file of its own`,
    );
  }
  return perAxis((axis) => used[axis] ?? 1);
}

/** As in nibabel, a slope of 0 or NaN means that the values are not scaled at all. */
function scalingOf({ scl_slope: slope, scl_inter: intercept }: Header['fields']): [number, number] {
  if (slope === 0 || !Number.isFinite(slope)) return [1, 0];
  if (!Number.isFinite(intercept)) throw damaged(`its intensity intercept is ${intercept}`);
  return [slope, intercept];
}

/** Reads and checks the header alone. Extensions are never parsed, as they may name the patient. */
export async function readHeader(reader: ByteReader): Promise<Header> {
  const bytes = new Uint8Array(headerBytes[2]);
  let length = await reader.advance(headerBytes[1], bytes);
  const version = versionOf(bytes.subarray(0, length));
  length += await reader.advance(headerBytes[version] - length, bytes.subarray(length));
  if (length < headerBytes[version]) throw shortHeaderError();

  const fields = version === 1 ? new NIFTI1() : new NIFTI2();
  try {
    fields.readHeader(bytes.buffer.slice(0, length));
  } catch (error) {
    throw damaged('it misstates its own length', error);
  }
  // For NIfTI-1 the parser's `affine` is whichever form has the higher code, so it may not be the sform.
  const view = new DataView(bytes.buffer);
  const sformRows = Array.from({ length: 12 }, (_, i) =>
    version === 1 ? view.getFloat32(280 + 4 * i, fields.littleEndian) : fields.affine[i >> 2][i & 3],
  );
  const size = sizeOf(fields.dims);
  const type = dataTypeOfCode(fields.datatypeCode);
  assertWithinLimits(size, type.Array.BYTES_PER_ELEMENT);
  const extensionBytes = fields.vox_offset === 0 ? 4 : Math.floor(fields.vox_offset) - length;
  if (!(extensionBytes >= 0 && extensionBytes <= mostExtensionBytes)) {
    throw damaged(`it puts the voxels at byte ${fields.vox_offset}`);
  }
  const [slope, intercept] = scalingOf(fields);
  return { version, fields, sformRows, size, type, slope, intercept, extensionBytes };
}

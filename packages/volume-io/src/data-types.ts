import { TomokitError } from '@tomokit/volume';

/** Each type with its code in NIfTI and its names in MetaImage and NRRD. The first name is the one written. */
export const dataTypes = [
  { name: 'uint8', Array: Uint8Array, nifti: 2, meta: ['UCHAR'], nrrd: ['uint8', 'uchar'] },
  { name: 'int8', Array: Int8Array, nifti: 256, meta: ['CHAR'], nrrd: ['int8', 'char'] },
  { name: 'uint16', Array: Uint16Array, nifti: 512, meta: ['USHORT'], nrrd: ['uint16', 'ushort'] },
  { name: 'int16', Array: Int16Array, nifti: 4, meta: ['SHORT'], nrrd: ['int16', 'short'] },
  { name: 'uint32', Array: Uint32Array, nifti: 768, meta: ['UINT', 'ULONG'], nrrd: ['uint32', 'uint'] },
  { name: 'int32', Array: Int32Array, nifti: 8, meta: ['INT', 'LONG'], nrrd: ['int32', 'int'] },
  { name: 'uint64', Array: BigUint64Array, nifti: 1280, meta: ['ULONG_LONG'], nrrd: ['uint64', 'ulonglong'] },
  { name: 'int64', Array: BigInt64Array, nifti: 1024, meta: ['LONG_LONG'], nrrd: ['int64', 'longlong'] },
  { name: 'float32', Array: Float32Array, nifti: 16, meta: ['FLOAT'], nrrd: ['float'] },
  { name: 'float64', Array: Float64Array, nifti: 64, meta: ['DOUBLE'], nrrd: ['double'] },
] as const;

export type DataType = (typeof dataTypes)[number];

/** A type in which a file can store voxels. */
export type DataTypeName = `${'u' | ''}int${8 | 16 | 32 | 64}` | 'float32' | 'float64';

export function dataTypeOfArray(data: unknown): DataType {
  const type = dataTypes.find((candidate) => data instanceof candidate.Array);
  if (type) return type;
  throw new TomokitError('bad-argument', "a volume's data must be a typed array, such as a Float32Array");
}

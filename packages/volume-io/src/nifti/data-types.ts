import { TomokitError } from '@tomokit/volume';

const dataTypes = [
  { code: 2, name: 'uint8', Array: Uint8Array },
  { code: 4, name: 'int16', Array: Int16Array },
  { code: 8, name: 'int32', Array: Int32Array },
  { code: 16, name: 'float32', Array: Float32Array },
  { code: 64, name: 'float64', Array: Float64Array },
  { code: 256, name: 'int8', Array: Int8Array },
  { code: 512, name: 'uint16', Array: Uint16Array },
  { code: 768, name: 'uint32', Array: Uint32Array },
  { code: 1024, name: 'int64', Array: BigInt64Array },
  { code: 1280, name: 'uint64', Array: BigUint64Array },
] as const;

export type DataType = (typeof dataTypes)[number];

const otherTypes: Record<number, string> = {
  32: 'complex numbers',
  128: 'RGB colours',
  1792: 'complex numbers',
  2304: 'RGBA colours',
};

export function dataTypeOfCode(code: number): DataType {
  const type = dataTypes.find((candidate) => candidate.code === code);
  if (type) return type;
  throw new TomokitError(
    'unsupported',
    `the voxels are ${otherTypes[code] ?? `of data type ${code}`}; save the volume with one integer or real number a voxel`,
  );
}

export function dataTypeOfArray(data: unknown): DataType {
  const type = dataTypes.find((candidate) => data instanceof candidate.Array);
  if (type) return type;
  throw new TomokitError('bad-argument', "a volume's data must be a typed array, such as a Float32Array");
}

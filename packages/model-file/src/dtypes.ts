/** The arrays that a stored tensor is read as. */
export type TensorData =
  Float32Array | Float64Array | Int32Array | Uint32Array | Int16Array | Uint16Array | Int8Array | Uint8Array;

/** Row-major values and their shape. 16-bit floats are widened to 32 bits; 64-bit integers become doubles. */
export interface StoredTensor {
  readonly shape: number[];
  readonly data: TensorData;
}

export interface Dtype {
  readonly bytes: number;
  readonly read: (buffer: ArrayBuffer) => TensorData;
}

function halfToNumber(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return exponent ? sign * (1024 + fraction) * 2 ** (exponent - 25) : sign * fraction * 2 ** -24;
}

/** By their names in safetensors. */
export const dtypes = {
  F64: { bytes: 8, read: (buffer) => new Float64Array(buffer) },
  F32: { bytes: 4, read: (buffer) => new Float32Array(buffer) },
  F16: { bytes: 2, read: (buffer) => new Float32Array(new Uint16Array(buffer)).map(halfToNumber) },
  BF16: {
    bytes: 2,
    read: (buffer) => new Float32Array(new Uint32Array(new Uint16Array(buffer)).map((n) => n << 16).buffer),
  },
  I64: { bytes: 8, read: (buffer) => Float64Array.from(new BigInt64Array(buffer), Number) },
  U64: { bytes: 8, read: (buffer) => Float64Array.from(new BigUint64Array(buffer), Number) },
  I32: { bytes: 4, read: (buffer) => new Int32Array(buffer) },
  U32: { bytes: 4, read: (buffer) => new Uint32Array(buffer) },
  I16: { bytes: 2, read: (buffer) => new Int16Array(buffer) },
  U16: { bytes: 2, read: (buffer) => new Uint16Array(buffer) },
  I8: { bytes: 1, read: (buffer) => new Int8Array(buffer) },
  U8: { bytes: 1, read: (buffer) => new Uint8Array(buffer) },
  BOOL: { bytes: 1, read: (buffer) => new Uint8Array(buffer) },
} satisfies Record<string, Dtype>;

/** A type's name in safetensors, such as `F32`. */
export type DtypeName = keyof typeof dtypes;

export function isDtypeName(name: string): name is DtypeName {
  return Object.hasOwn(dtypes, name);
}

/** Reads from a copy, since `bytes` need not be aligned. */
export function readValues(dtype: Dtype, bytes: Uint8Array): TensorData {
  return dtype.read(new Uint8Array(bytes).buffer);
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, side) => count * side, 1);
}

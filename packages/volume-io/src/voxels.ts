import { TomokitError, type VoxelArray } from '@tomokit/volume';
import type { DataType } from './data-types.js';
import type { Description } from './header.js';

type Scaling = Pick<Description, 'slope' | 'intercept'>;

/** How NaN and infinite voxels are handled. */
export interface VoxelOptions {
  /** Replaces NaN and infinite voxels. Without it they are an error, as no one value suits every scan. */
  readonly fillNonFinite?: number;
}

export function swapBytes(buffer: ArrayBuffer, width: number): void {
  const bytes = new Uint8Array(buffer);
  for (let first = 0; first < bytes.length; first += width)
    for (let low = first, high = first + width - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
}

/** Converts in place, and without making a BigInt of every voxel. */
function wideIntegersToDoubles(buffer: ArrayBuffer, signed: boolean): Float64Array {
  const words = new Uint32Array(buffer);
  const doubles = new Float64Array(buffer);
  for (let i = 0; i < doubles.length; i++) {
    doubles[i] = (signed ? words[2 * i + 1] | 0 : words[2 * i + 1]) * 2 ** 32 + words[2 * i];
  }
  return doubles;
}

/** Little-endian bytes as numbers. The buffer is taken over. */
export function storedValues(buffer: ArrayBuffer, type: DataType): VoxelArray {
  if (type.name === 'int64' || type.name === 'uint64')
    return wideIntegersToDoubles(buffer, type.name === 'int64');
  return new type.Array(buffer);
}

function scaled(stored: VoxelArray, { slope, intercept }: Scaling): VoxelArray {
  if (slope === 1 && intercept === 0) return stored;
  const isFloat = stored instanceof Float32Array || stored instanceof Float64Array;
  const values = isFloat
    ? stored
    : stored.BYTES_PER_ELEMENT > 2
      ? new Float64Array(stored)
      : new Float32Array(stored);
  for (let i = 0; i < values.length; i++) values[i] = values[i] * slope + intercept;
  return values;
}

function settleNonFinite(values: Float32Array | Float64Array, fill: number | undefined): void {
  let count = 0;
  for (let i = 0; i < values.length; i++) {
    if (values[i] - values[i] === 0) continue;
    values[i] = fill ?? 0;
    count++;
  }
  if (count > 0 && fill === undefined) {
    throw new TomokitError(
      'bad-input',
      `${count} of the ${values.length} voxels are NaN or infinite; replace them with the background's value (0 in MR, -1024 in CT), as \`tomokit convert --fill-nan\` does`,
    );
  }
}

/** Applies slope and intercept, and fills or refuses non-finite values. Floats are changed in place. */
export function trueValues(stored: VoxelArray, scaling: Scaling, options: VoxelOptions): VoxelArray {
  const values = scaled(stored, scaling);
  if (values instanceof Float32Array || values instanceof Float64Array) {
    settleNonFinite(values, options.fillNonFinite);
  }
  return values;
}

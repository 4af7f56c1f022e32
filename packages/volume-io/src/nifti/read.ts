import {
  type Finding,
  type Grid,
  TomokitError,
  type Vec3,
  type Volume,
  axisCodes,
  spacingMm,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { ByteReader } from '../byte-reader.js';
import type { DataType } from './data-types.js';
import { type Geometry, type GeometryOptions, geometryOf } from './geometry.js';
import { readHeader } from './header.js';
import { type VoxelOptions, decodeVoxels } from './voxels.js';

export interface ReadOptions extends GeometryOptions, VoxelOptions {}

/** What a header says, without its free text. It serves wherever a `Grid` does. */
export interface VolumeInfo extends Grid {
  readonly format: 'NIfTI-1' | 'NIfTI-2';
  /** The type stored in the file, before `slope` and `intercept`. */
  readonly dataType: DataType['name'];
  readonly slope: number;
  readonly intercept: number;
  readonly spacingMm: Vec3;
  /** Where the array's axes point, such as `LPS`. */
  readonly axisCodes: string;
  /** The part of the header that gave the affine. */
  readonly placedBy: Geometry['placedBy'];
  readonly findings: Finding[];
}

/** Padding is harmless. Much more than this is a wrong header, or a file made to inflate without end. */
const mostTrailingBytes = 2 ** 20;

export async function readNiftiInfo(
  chunks: AsyncIterable<Uint8Array>,
  options: GeometryOptions,
): Promise<VolumeInfo> {
  const reader = new ByteReader(chunks);
  const header = await readHeader(reader).finally(() => reader.close());
  const { grid, placedBy, findings } = geometryOf(header, options);
  return {
    format: `NIfTI-${header.version}`,
    ...grid,
    spacingMm: spacingMm(grid.affine),
    axisCodes: axisCodes(grid.affine),
    placedBy,
    dataType: header.type.name,
    slope: header.slope,
    intercept: header.intercept,
    findings,
  };
}

export async function readNifti(chunks: AsyncIterable<Uint8Array>, options: ReadOptions): Promise<Volume> {
  const reader = new ByteReader(chunks);
  try {
    const header = await readHeader(reader);
    const { grid } = geometryOf(header, options);
    await reader.advance(header.extensionBytes);
    const bytes = new Uint8Array(voxelCount(grid) * header.type.Array.BYTES_PER_ELEMENT);
    const found = await reader.advance(bytes.length, bytes);
    if (found < bytes.length) {
      throw new TomokitError(
        'bad-input',
        `the file is truncated: it holds ${found} of its ${bytes.length} bytes of voxels; copy it again`,
      );
    }
    // Reading on to the end also makes gzip verify its checksum.
    if ((await reader.advance(mostTrailingBytes + 1)) > mostTrailingBytes) {
      throw new TomokitError(
        'bad-input',
        `the file holds over 1 MiB more than the ${grid.size.join('×')} voxels that its header declares; export the volume again`,
      );
    }
    return volumeOn(grid, decodeVoxels(bytes.buffer, header, options));
  } finally {
    await reader.close();
  }
}

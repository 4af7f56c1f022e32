import type { LabelMap, Volume } from '@tomokit/volume';
import { gzip, plainChunks } from './gzip.js';
import type { GeometryOptions } from './nifti/geometry.js';
import { type ReadOptions, type VolumeInfo, readNifti, readNiftiInfo } from './nifti/read.js';
import { niftiParts } from './nifti/write.js';

export interface EncodeOptions {
  /** Gives the bytes of a `.nii.gz` rather than a `.nii`. Default true. */
  readonly compress?: boolean;
}

const chunksOf = (bytes: Uint8Array | ArrayBuffer): AsyncIterable<Uint8Array> =>
  plainChunks(ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes));

/** Reads the bytes of a `.nii` or `.nii.gz` file, NIfTI-1 or NIfTI-2. They are left unchanged. */
export function decodeVolume(bytes: Uint8Array | ArrayBuffer, options: ReadOptions = {}): Promise<Volume> {
  return readNifti(chunksOf(bytes), options);
}

/** Reads the header alone, and lists what is doubtful in it. */
export function decodeVolumeInfo(
  bytes: Uint8Array | ArrayBuffer,
  options: GeometryOptions = {},
): Promise<VolumeInfo> {
  return readNiftiInfo(chunksOf(bytes), options);
}

/** The bytes of a NIfTI-1 file, with the qform and sform of the volume's source and no free text. */
export async function encodeVolume(
  volume: Volume | LabelMap,
  { compress = true }: EncodeOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  const [header, voxels] = niftiParts(volume);
  const bytes = new Uint8Array(header.length + voxels.length);
  bytes.set(header);
  bytes.set(voxels, header.length);
  return compress ? gzip(bytes) : bytes;
}

import type { LabelMap, Volume } from '@tomokit/volume';
import { type EncodeOptions, fileParts } from './file-parts.js';
import { readHeader } from './formats.js';
import { type Header, type VolumeInfo, infoOf } from './header.js';
import { type Bytes, memorySource } from './memory-source.js';
import {
  type ReadOptions,
  type Segmentation,
  scanOfHeader,
  segmentationOfScan,
  volumeOfScan,
} from './scan.js';

export interface DecodeOptions extends ReadOptions {
  /** The file of voxels that goes with a `.hdr`, `.nhdr` or `.mhd`. */
  readonly data?: Bytes;
}

const headerOf = (bytes: Bytes, options: DecodeOptions): Promise<Header> =>
  readHeader(memorySource(bytes, '', options.data), options);

/** Reads the bytes of a NIfTI, NRRD or MetaImage file. They are left unchanged. */
export async function decodeVolume(bytes: Bytes, options: DecodeOptions = {}): Promise<Volume> {
  return volumeOfScan(scanOfHeader(await headerOf(bytes, options)), options);
}

/** Reads labels with the names and layers that a `.seg.nrrd` gives them. */
export async function decodeSegmentation(bytes: Bytes, options: DecodeOptions = {}): Promise<Segmentation> {
  return segmentationOfScan(scanOfHeader(await headerOf(bytes, options)), options);
}

/** Reads the header alone, and lists what is doubtful in it. */
export async function decodeVolumeInfo(bytes: Bytes, options: DecodeOptions = {}): Promise<VolumeInfo> {
  return infoOf(await headerOf(bytes, options));
}

/** A Blob takes no view of shared memory. */
const blobOf = (parts: Uint8Array[]): Blob =>
  new Blob(parts.map((part) => (part.buffer instanceof ArrayBuffer ? (part as BufferSource) : part.slice())));

/** The bytes of a file with none of its source's free text. NIfTI-1 keeps the source's qform and sform. */
export async function encodeVolume(
  volume: Volume | LabelMap,
  options: EncodeOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  const { plain, zipped } = fileParts(volume, options);
  const blobs = [blobOf(plain)];
  if (zipped.length > 0)
    blobs.push(await new Response(blobOf(zipped).stream().pipeThrough(new CompressionStream('gzip'))).blob());
  return new Uint8Array(await new Blob(blobs).arrayBuffer());
}

import type { LabelMap, Volume } from '@tomokit/volume';
import { abortable } from '@tomokit/volume/internal';
import { type EncodeOptions, fileParts } from './file-parts.js';
import { readHeader } from './formats.js';
import { type Header, type VolumeInfo, infoOf } from './header.js';
import { type Bytes, memorySource } from './memory-source.js';
import { outgoing } from './pieces.js';
import {
  type VolumeOptions,
  type Segmentation,
  scanOfHeader,
  segmentationOfScan,
  volumeOfScan,
} from './scan.js';

/** The options of `decodeVolume`, `decodeSegmentation` and `decodeVolumeInfo`. */
export interface DecodeOptions extends VolumeOptions {
  /** The file of voxels that goes with a `.hdr`, `.nhdr` or `.mhd`. */
  readonly data?: Bytes;
}

const headerOf = (bytes: Bytes, options: DecodeOptions): Promise<Header> =>
  abortable(options, () => readHeader(memorySource(bytes, '', options.data), options));

/** Reads the bytes of a NIfTI, NRRD or MetaImage file. They are left unchanged. */
export async function decodeVolume(bytes: Bytes, options: DecodeOptions = {}): Promise<Volume> {
  return volumeOfScan(scanOfHeader(await headerOf(bytes, options)), options);
}

/** Reads labels with the names and layers that a `.seg.nrrd` or a NIfTI label table gives them. */
export async function decodeSegmentation(bytes: Bytes, options: DecodeOptions = {}): Promise<Segmentation> {
  return segmentationOfScan(scanOfHeader(await headerOf(bytes, options)), options);
}

/** Reads only the header from a file's bytes. `findings` lists anything suspect in it. */
export async function decodeVolumeInfo(bytes: Bytes, options: DecodeOptions = {}): Promise<VolumeInfo> {
  return infoOf(await headerOf(bytes, options));
}

/** Neither a Blob nor a stream takes a view of shared memory. */
const unshared = (part: Uint8Array): Uint8Array<ArrayBuffer> =>
  part.buffer instanceof ArrayBuffer ? (part as Uint8Array<ArrayBuffer>) : part.slice();

function streamOf(pieces: AsyncIterator<Uint8Array, void>): ReadableStream<BufferSource> {
  return new ReadableStream({
    async pull(controller) {
      const next = await pieces.next();
      if (next.done) controller.close();
      else controller.enqueue(unshared(next.value));
    },
  });
}

/**
 * Encodes a volume as the bytes of a file, by default gzipped NIfTI-1, which keeps the source's qform and
 * sform. No free text of the source's header is copied. Leave the data unchanged until the promise settles.
 */
export async function encodeVolume(
  volume: Volume | LabelMap,
  options: EncodeOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  const { plain, zipped } = fileParts(volume, options);
  const isZipped = zipped.length > 0;
  return abortable(options, async () => {
    const voxels = streamOf(outgoing(isZipped ? zipped : plain, options));
    const last = await new Response(
      isZipped ? voxels.pipeThrough(new CompressionStream('gzip')) : voxels,
    ).blob();
    return new Uint8Array(await new Blob([...(isZipped ? plain.map(unshared) : []), last]).arrayBuffer());
  });
}

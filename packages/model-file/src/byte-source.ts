/** Bytes that are read piece by piece, so that a large file need not be held. */
export interface ByteSource {
  readonly size: number;
  /** Reads from `start` up to, but not including, `end`. The caller may keep the array. */
  read(start: number, end: number): Promise<Uint8Array>;
}

/** A `Blob` or `File` as a source of bytes. */
export function blobSource(blob: Blob): ByteSource {
  return {
    size: blob.size,
    read: async (start, end) => new Uint8Array(await blob.slice(start, end).arrayBuffer()),
  };
}

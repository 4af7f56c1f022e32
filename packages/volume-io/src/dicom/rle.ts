/** Unpacks one plane of bytes into every `stride`th place of `target`. */
function unpackBits(packed: Uint8Array, target: Uint8Array, first: number, stride: number): void {
  let to = first;
  for (let from = 0; from < packed.length && to < target.length;) {
    const code = packed[from++];
    if (code === 128) continue;
    const isRun = code > 128;
    const count = isRun ? 257 - code : code + 1;
    const end = from + (isRun ? 1 : count);
    if (end > packed.length) break;
    for (let i = 0; i < count; i++, to += stride) target[to] = packed[isRun ? from : from + i];
    from = end;
  }
  if (to < target.length) throw new RangeError('the run-length data ends early');
}

/** DICOM's run-length coding: a table of offsets, then a plane for each byte, the most significant first. */
export function decodeRle(frame: Uint8Array, pixelCount: number, width: number): Uint8Array {
  const table = new DataView(frame.buffer, frame.byteOffset, Math.min(64, frame.length));
  if (table.getUint32(0, true) !== width) throw new RangeError('the run-length data has other planes');
  const startOf = (plane: number): number =>
    plane < width ? table.getUint32(4 + 4 * plane, true) : frame.length;
  const bytes = new Uint8Array(pixelCount * width);
  for (let plane = 0; plane < width; plane++)
    unpackBits(frame.subarray(startOf(plane), startOf(plane + 1)), bytes, width - 1 - plane, width);
  return bytes;
}

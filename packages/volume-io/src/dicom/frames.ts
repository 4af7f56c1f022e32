import type { Element } from 'dicom-parser';
import { swapBytes } from '../voxels.js';
import type { Codec } from './codecs.js';
import { loadParser, readBody, syntaxes } from './parse.js';
import { type Pixels, frameBytes } from './pixels.js';

/** Gives a frame's little-endian bytes, in a buffer of their own. */
export type Frames = (frame: number) => Uint8Array;

async function plainFrames(pixels: Pixels): Promise<Frames> {
  const { body, offset, frames, bitsAllocated } = pixels;
  const length = frameBytes(pixels);
  const all = await readBody(body, offset + frames * length);
  if (all.length < offset + frames * length) throw new RangeError('the pixels end early');
  return (frame) => {
    const bytes = new Uint8Array(all.subarray(offset + frame * length, offset + (frame + 1) * length));
    if ([syntaxes.bigEndian, syntaxes.bigEndianPixels].includes(body.syntax))
      swapBytes(bytes.buffer, bitsAllocated / 8);
    return bytes;
  };
}

async function compressedFrames(pixels: Pixels, codec: Codec): Promise<Frames> {
  const { ByteStream, findEndOfEncapsulatedElement, littleEndianByteArrayParser } = await loadParser();
  const { body, offset, frames } = pixels;
  // No compression doubles the size.
  const all = await readBody(body, offset + frames * (2 * frameBytes(pixels) + 2 ** 16));
  const element = { dataOffset: offset } as Required<Element>;
  const warnings: string[] = [];
  findEndOfEncapsulatedElement(new ByteStream(littleEndianByteArrayParser, all, offset), element, warnings);
  const { fragments } = element;
  const opensImage = (at: number): boolean =>
    all[at] === 0xff && (all[at + 1] === 0xd8 || all[at + 1] === 0x4f);
  const listed = new Set(element.basicOffsetTable);
  const starts = [...fragments.keys()].filter((i) => {
    if (i === 0 || frames === fragments.length) return true;
    return (
      frames > 1 && (listed.size > 0 ? listed.has(fragments[i].offset) : opensImage(fragments[i].position))
    );
  });
  if (warnings.length > 0 || starts.length !== frames) throw new RangeError('frames are missing');
  return (frame) => {
    const parts = fragments.slice(starts[frame], starts[frame + 1]);
    const joined = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
    let at = 0;
    for (const { position, length } of parts) {
      joined.set(all.subarray(position, position + length), at);
      at += length;
    }
    return codec(joined, pixels);
  };
}

/** Reads a file's pixel data. On damaged data, this and the function it returns may throw any error. */
export function readFrames(pixels: Pixels, codec: Codec | undefined): Promise<Frames> {
  return codec ? compressedFrames(pixels, codec) : plainFrames(pixels);
}

export type Words = Uint8Array | Uint16Array | Int32Array;

/** Views a frame as pixels. Their width comes from its length, as a codec may return 8 bits for 16. */
export function wordsOf(bytes: Uint8Array, count: number): Words {
  const width = bytes.length / count;
  if (![1, 2, 4].includes(width)) throw new RangeError('the frame has another size');
  return new [Uint8Array, Uint16Array, Int32Array][width >> 1](bytes.buffer as ArrayBuffer);
}

/** The number of unused low bits. HighBit is often wrong, so it counts only if those bits are all 0. */
function lowBits(words: Words, { bitsStored, highBit, isEncapsulated }: Pixels): number {
  const stated = highBit + 1 - bitsStored;
  if (stated <= 0 || isEncapsulated || highBit >= 8 * words.BYTES_PER_ELEMENT) return 0;
  return words.some((word) => word & (2 ** stated - 1)) ? 0 : stated;
}

/** The stored numbers, without the unused high bits, which may hold an overlay. */
export function storedNumbers(words: Words, pixels: Pixels, target: Float64Array): void {
  const unused = 32 - Math.min(pixels.bitsStored, 8 * words.BYTES_PER_ELEMENT);
  const above = unused - lowBits(words, pixels);
  if (pixels.isSigned) for (let i = 0; i < target.length; i++) target[i] = (words[i] << above) >> unused;
  else for (let i = 0; i < target.length; i++) target[i] = (words[i] << above) >>> unused;
}

// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- ambient types cannot be imported
/// <reference path="../untyped.d.ts" />
import { TomokitError } from '@tomokit/volume';
import { optional } from '../optional.js';
import { quoted } from '../source.js';
import type { CodecOptions } from './codec-options.js';
import type { Pixels } from './pixels.js';
import { decodeRle } from './rle.js';

/** Decodes a compressed frame to little-endian pixels. Damaged data may throw any kind of error. */
export type Codec = (frame: Uint8Array, pixels: Pixels) => Uint8Array;

interface WasmDecoder {
  getEncodedBuffer(length: number): Uint8Array;
  decode(): void;
  getDecodedBuffer(): Uint8Array;
  delete(): void;
}
type WasmFactory = { default: (options: object) => Promise<Record<string, new () => WasmDecoder>> };

/** Checks the size and end marker first: decoders allocate any stated size, and some pad a cut stream. */
function assertSound(frame: Uint8Array, { columns, rows }: Pixels): void {
  const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
  let at = 2;
  let size;
  if (view.getUint16(0) === 0xffd8) {
    const isFrameHeader = (marker: number): boolean =>
      [0xffc0, 0xffc1, 0xffc2, 0xffc3, 0xfff7].includes(marker);
    while (!isFrameHeader(view.getUint16(at))) at += frame[at + 1] === 0xff ? 1 : 2 + view.getUint16(at + 2);
    size = [view.getUint16(at + 7), view.getUint16(at + 5), frame[at + 9]];
  } else {
    for (at = 0; view.getUint32(at) !== 0xff4fff51;) at++;
    size = [8, 12].map((to) => view.getUint32(at + to) - view.getUint32(at + to + 8));
    size.push(view.getUint16(at + 40));
  }
  const hasEnd = frame.findLastIndex((byte, i) => byte === 0xd9 && frame[i - 1] === 0xff) > at;
  if (!hasEnd || size.join() !== [columns, rows, 1].join())
    throw new RangeError('the stream is not this image');
}

async function wasmCodec(loading: Promise<unknown>, name: string, options: CodecOptions): Promise<Codec> {
  const { default: start } = (await loading) as WasmFactory;
  const quiet = (): void => {};
  const { [name]: Decoder } = await start({ locateFile: options.locateFile, print: quiet, printErr: quiet });
  return (frame, pixels) => {
    assertSound(frame, pixels);
    const decoder = new Decoder();
    try {
      decoder.getEncodedBuffer(frame.length).set(frame);
      decoder.decode();
      return new Uint8Array(decoder.getDecodedBuffer());
    } finally {
      decoder.delete();
    }
  };
}

async function losslessJpeg(): Promise<Codec> {
  const { Decoder } = await optional(
    'jpeg-lossless-decoder-js',
    'lossless JPEG',
    import('jpeg-lossless-decoder-js'),
  );
  return (frame, pixels) => {
    assertSound(frame, pixels);
    return new Uint8Array(new Decoder().decompress(new Uint8Array(frame).buffer, 0, frame.length));
  };
}

/** Each series gets a new decoder, so that damaged data cannot corrupt the decoding of a later series. */
export async function loadCodec(
  { body: { syntax }, bitsStored }: Pixels,
  options: CodecOptions,
): Promise<Codec> {
  const ending = syntax.replace('1.2.840.10008.1.2.', '');
  const wasm = (name: string, decoder: string, loading: Promise<unknown>): Promise<Codec> =>
    wasmCodec(optional(`@cornerstonejs/codec-${name}`, 'this compression', loading), decoder, options);
  if (ending === '5')
    return (frame, { columns, rows, bitsAllocated }) => decodeRle(frame, columns * rows, bitsAllocated / 8);
  if (/^4\.(57|70)$/.test(ending)) return losslessJpeg();
  if (/^4\.8[01]$/.test(ending))
    return wasm('charls', 'JpegLSDecoder', import('@cornerstonejs/codec-charls/decodewasmjs'));
  if (/^4\.(9[01]|20[1-3])$/.test(ending))
    return wasm('openjpeg', 'J2KDecoder', import('@cornerstonejs/codec-openjpeg/decodewasmjs'));
  const isLossyJpeg = /^4\.5[01]$/.test(ending);
  if (isLossyJpeg && bitsStored <= 8)
    return wasm(
      'libjpeg-turbo-8bit',
      'JPEGDecoder',
      import('@cornerstonejs/codec-libjpeg-turbo-8bit/decodewasmjs'),
    );
  const name = isLossyJpeg ? '12-bit lossy JPEG' : `the transfer syntax ${quoted(syntax)}`;
  throw new TomokitError('unsupported', `${name} is not read; export the series uncompressed or lossless`);
}

// These packages ship no types. This is the part of each that is used.

declare module '@cornerstonejs/*';

declare module 'jpeg-lossless-decoder-js' {
  export class Decoder {
    decompress(buffer: ArrayBuffer, offset: number, length: number): ArrayBuffer;
  }
}

declare module 'seek-bzip' {
  const bunzip: {
    decode(input: Uint8Array, output: { writeByte(byte: number): void }, multistream: boolean): void;
  };
  export default bunzip;
}

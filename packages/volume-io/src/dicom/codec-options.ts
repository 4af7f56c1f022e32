// Kept separate from codecs.ts, whose types need the optional dicom-parser.

/** Where the decoders of compressed DICOM are found. */
export interface CodecOptions {
  /** For a browser: the URL of a codec's `.wasm` file, given its name. */
  readonly locateFile?: (name: string) => string;
}

// This package ships no types. This is the part that is used.

declare module '@dcmjs-org/core' {
  export const DicomMetaDictionary: { denaturalizeDataset(dataset: object): object };
  export function writePart10(file: { meta: object; dict: object }, options: object): ArrayBuffer;
  export function resolveCharsetDecoder(
    names: string[],
  ): { decode(bytes: Uint8Array, options?: { delimiters: unknown }): string } | null;
  export const PN_DELIMITER_BYTES: unknown;
  export const log: { getLevel(): number; setLevel(level: number | 'silent', persist: false): void };
}

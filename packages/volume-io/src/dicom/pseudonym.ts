import type { DicomSeries } from './summary.js';

/** Re-encodes bytes from Latin-1 to UTF-8. Stored pseudonyms hash this form, so it must not change. */
function asText(bytes: Uint8Array): Uint8Array {
  const text = new Uint8Array(2 * bytes.length);
  let length = 0;
  for (const byte of bytes) {
    if (byte > 127) text[length++] = 0xc0 | (byte >> 6);
    text[length++] = byte > 127 ? 0x80 | (byte & 63) : byte;
  }
  return text.subarray(0, length);
}

/** A series' pseudonym: a hash of its UIDs and patient or, if a UID is blank, of its first file. */
export async function pseudonymOfSeries(
  {
    studyUid,
    patientKey,
    seriesUid,
    files,
  }: Pick<DicomSeries, 'studyUid' | 'patientKey' | 'seriesUid' | 'files'>,
  read: (file: string) => Promise<Uint8Array>,
  sha256: (content: string | Uint8Array) => string,
): Promise<string> {
  const content =
    studyUid && seriesUid
      ? [studyUid, patientKey, seriesUid].join('\n')
      : asText(await read(files.toSorted()[0]));
  return `case-${sha256(content).slice(0, 12)}`;
}

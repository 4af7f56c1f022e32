// Wraps dcmjs, which encodes the attributes and knows the character sets.
// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- ambient types cannot be imported
/// <reference path="./untyped.d.ts" />
import {
  DicomMetaDictionary,
  PN_DELIMITER_BYTES,
  log,
  resolveCharsetDecoder,
  writePart10,
} from '@dcmjs-org/core';
import { TomokitError } from '@tomokit/volume';

/** Attributes by their keywords. */
export type Attributes = Readonly<Record<string, unknown>>;

const implementationUid = '2.25.206318874532919405371642208153097726481';

/** Silences dcmjs, whose warnings quote values that may be a patient's name. */
function quietly<Result>(work: () => Result): Result {
  const level = log.getLevel();
  log.setLevel('silent', false);
  try {
    return work();
  } finally {
    log.setLevel(level, false);
  }
}

/** Decodes text in its declared character set or, without one, as UTF-8 if valid and else as Latin-1. */
export function decodeText(bytes: Uint8Array, declared: string, isName: boolean): string {
  if (bytes.every((byte) => byte < 128 && byte !== 27)) return new TextDecoder().decode(bytes);
  if (/^(ISO.IR.6)?$/.test(declared)) {
    const text = new TextDecoder().decode(bytes);
    return text.includes('\ufffd') ? new TextDecoder('latin1').decode(bytes) : text;
  }
  try {
    const options = isName ? { delimiters: PN_DELIMITER_BYTES } : undefined;
    return quietly(() => resolveCharsetDecoder(declared.split('\\'))!.decode(bytes, options));
  } catch {
    throw new TomokitError(
      'unsupported',
      "its character set is not known, so the patient's name cannot be repeated",
    );
  }
}

/** Encodes a Part 10 file in explicit VR little endian. Overlong values from a scanner are kept as is. */
export function encodeFile(attributes: Attributes): Uint8Array {
  const meta = {
    FileMetaInformationVersion: Uint8Array.of(0, 1).buffer,
    MediaStorageSOPClassUID: attributes.SOPClassUID,
    MediaStorageSOPInstanceUID: attributes.SOPInstanceUID,
    TransferSyntaxUID: '1.2.840.10008.1.2.1',
    ImplementationClassUID: implementationUid,
    ImplementationVersionName: 'TOMOKIT',
  };
  try {
    return quietly(() => {
      const [head, dict] = [meta, attributes].map((one) => DicomMetaDictionary.denaturalizeDataset(one));
      return new Uint8Array(writePart10({ meta: head, dict }, { allowInvalidVRLength: true }));
    });
  } catch {
    // The cause is dropped, as dcmjs's errors quote values too.
    throw new TomokitError(
      'bad-input',
      "a value of the scan's header or of a region cannot be written as DICOM",
    );
  }
}

/** A DICOM coded concept: a code value, its coding scheme and its meaning. */
export interface Code {
  readonly value: string;
  /** Such as `SCT` for SNOMED CT, or `DCM`. A private scheme starts with `99`. */
  readonly scheme: string;
  readonly meaning: string;
}

const codeIn =
  (scheme: string) =>
  (value: string, meaning: string): Code => ({ value, scheme, meaning });

export const [sct, dcm, ucum] = ['SCT', 'DCM', 'UCUM'].map(codeIn);
export const ownScheme = '99TOMOKIT';
/** A code in tomokit's private scheme, for concepts that have no standard code. */
export const own = codeIn(ownScheme);

/** Fits text into a DICOM attribute: at most `mostBytes`, and no backslash or control character. */
export function fitted(text: string, mostBytes = 64): string {
  const plain = text.replace(/[\\\p{Cc}]/gu, ' ').trim();
  return plain.slice(0, new TextEncoder().encodeInto(plain, new Uint8Array(mostBytes)).read);
}

export const codeItem = ({ value, scheme, meaning }: Code): object => ({
  [value.length > 16 ? 'LongCodeValue' : 'CodeValue']: value,
  CodingSchemeDesignator: scheme,
  CodeMeaning: fitted(meaning),
});

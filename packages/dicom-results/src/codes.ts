/** A coded concept. */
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
/** For what no standard has a code for. */
export const own = codeIn(ownScheme);

/** An attribute holds a limited number of bytes, and no backslash or control character. */
export function fitted(text: string, mostBytes = 64): string {
  const plain = text.replace(/[\\\p{Cc}]/gu, ' ').trim();
  return plain.slice(0, new TextEncoder().encodeInto(plain, new Uint8Array(mostBytes)).read);
}

export const codeItem = ({ value, scheme, meaning }: Code): object => ({
  [value.length > 16 ? 'LongCodeValue' : 'CodeValue']: value,
  CodingSchemeDesignator: scheme,
  CodeMeaning: fitted(meaning),
});

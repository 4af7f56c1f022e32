/** How a file begins: with DICOM's mark, with the meta header that follows it, or bare, with an element of group 8 whose type is stated or not. */
export function dicomStart(bytes: Uint8Array): 'marked' | 'meta' | 'bare' | undefined {
  const text = String.fromCharCode(...bytes.subarray(0, 132));
  if (text.startsWith('DICM', 128)) return 'marked';
  const meta = text.replace(/^DICM/, '');
  if (meta.startsWith('\x02') && /^.\0.\0(UL|OB|UI)/s.test(meta)) return 'meta';
  if (bytes[0] !== 8 || bytes[1] !== 0 || bytes[3] !== 0) return undefined;
  return /^.{4}(UL|CS|UI|DA|TM|.\0\0\0)/s.test(text) ? 'bare' : undefined;
}

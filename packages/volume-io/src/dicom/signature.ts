/** How a file begins: with DICOM's mark, or bare, with an element of group 8 whose type is stated or not. */
export function dicomStart(bytes: Uint8Array): 'marked' | 'explicit' | 'implicit' | undefined {
  const text = String.fromCharCode(...bytes.subarray(0, 132));
  if (text.startsWith('DICM', 128)) return 'marked';
  if (bytes[0] !== 8 || bytes[1] !== 0 || bytes[3] !== 0) return undefined;
  if (/^.{4}(UL|CS|UI|DA|TM)/s.test(text)) return 'explicit';
  return text.startsWith('\0\0\0', 5) ? 'implicit' : undefined;
}

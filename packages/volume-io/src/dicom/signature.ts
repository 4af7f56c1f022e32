/**
 * How a DICOM file starts: `marked` has DICM after the preamble, `meta` starts at the meta header, and `bare`
 * starts with an element of group 0008, in explicit or implicit VR.
 */
export function dicomStart(bytes: Uint8Array): 'marked' | 'meta' | 'bare' | undefined {
  const text = String.fromCharCode(...bytes.subarray(0, 132));
  if (text.startsWith('DICM', 128)) return 'marked';
  const meta = text.replace(/^DICM/, '');
  if (meta.startsWith('\x02') && /^.\0.\0(UL|OB|UI)/s.test(meta)) return 'meta';
  if (bytes[0] !== 8 || bytes[1] !== 0 || bytes[3] !== 0) return undefined;
  return /^.{4}(UL|CS|UI|DA|TM|.\0\0\0)/s.test(text) ? 'bare' : undefined;
}

/** Whether the SOP class in a file's first 1,024 bytes is that of labels or of a structured report. */
export function companionKind(start: Uint8Array): 'labels' | 'report' | undefined {
  const [, kind] = /1\.2\.840\.10008\.5\.1\.4\.1\.1\.([\d.]+)/.exec(String.fromCharCode(...start)) ?? [];
  if (/^(66\.[47]|481\.3)$/.test(kind)) return 'labels';
  return kind?.startsWith('88.') ? 'report' : undefined;
}

// The label table of a Caret XML extension, in which TotalSegmentator and Connectome Workbench name labels.
import type { Finding } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { NamedLabel, Segment } from '../header.js';
import { colourOf } from '../label-colours.js';

const caretCode = 30;
/** An extension starts with its length and its code, and its length is a multiple of 16. */
const [prefixBytes, alignment] = [8, 16];

const entities: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

function unescaped(text: string): string {
  return text.replace(/&(?:(amp|lt|gt|quot|apos)|#(\d{1,6})|#(x[\da-fA-F]{1,5}));/g, (_, name, ten, hex) =>
    name ? entities[name as string] : String.fromCodePoint(Number(ten ?? `0${hex}`)),
  );
}

/** Undefined if the table is cut short, or gives a key that is no number. */
function parseLabelTable(xml: string): Segment[] | undefined {
  const segments = new Map<number, Segment>();
  let open: { label: number; name: string } | undefined;
  // Each branch matches wherever it starts, even if it has no end, so no text is scanned twice.
  for (const [token, data] of xml.matchAll(/<!\[CDATA\[(.*?)(?:]]>|$)|<!--.*?(?:-->|$)|<[^>]*>?|[^<]+/gs)) {
    if (/^<\/LabelTable\b|^<LabelTable\s*\/>/.test(token)) return [...segments.values()];
    if (/^<Label\s/.test(token)) {
      open = {
        label: Number(/\s(?:Key|Index)\s?=\s?["'](-?\d{1,9})(?:\.0*)?["']/.exec(token)?.[1]),
        name: '',
      };
      if (Number.isNaN(open.label)) return undefined;
    } else if (open && /^<\/Label\b/.test(token)) {
      const name = open.name.replace(/\p{Cc}/gu, ' ').trim();
      if (open.label > 0 && name) segments.set(open.label, { name, label: open.label, layer: 0 });
      open = undefined;
    } else if (open) open.name += data ?? (token.startsWith('<') ? '' : unescaped(token));
  }
  return undefined;
}

/** Reads label names from the extensions' bytes. Other extensions may name the patient, and are ignored. */
export function readLabelTable(
  bytes: Uint8Array,
  littleEndian: boolean,
): { segments: Segment[]; findings: Finding[] } {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const decoder = new TextDecoder();
  const tables: (Segment[] | undefined)[] = [];
  for (let at = 0, length; at + prefixBytes <= bytes.length; at += length) {
    length = view.getInt32(at, littleEndian);
    if (length < prefixBytes) break;
    // TotalSegmentator gives its table the code 0.
    if (![0, caretCode].includes(view.getInt32(at + 4, littleEndian))) continue;
    const text = decoder.decode(bytes.subarray(at + prefixBytes, at + length));
    if (text.includes('<CaretExtension') && text.includes('<LabelTable')) tables.push(parseLabelTable(text));
  }
  const isDamaged = tables.includes(undefined);
  if (!isDamaged && new Set(tables.map((table) => JSON.stringify(table))).size <= 1)
    return { segments: tables[0] ?? [], findings: [] };
  const fault = isDamaged ? 'a damaged table of label names' : 'tables of label names that disagree';
  return {
    segments: [],
    findings: [warning('label-table', `the header holds ${fault}, so no name is read`)],
  };
}

function labelElement({ name, label }: NamedLabel): string {
  const [red, green, blue] = colourOf(label);
  const text = name.replace(/[\p{Cc}\ufffe\uffff]/gu, ' ').replaceAll(']]>', ']]]]><![CDATA[>');
  return `<Label Key="${label}" Red="${red}" Green="${green}" Blue="${blue}" Alpha="1"><![CDATA[${text}]]></Label>`;
}

/** One little-endian extension. */
export function labelTableExtension(labels: readonly NamedLabel[]): Uint8Array {
  const xml = new TextEncoder().encode(
    [
      '<?xml version="1.0" encoding="UTF-8"?>',
      '<CaretExtension><VolumeInformation Index="0"><LabelTable>',
      ...labels.map(labelElement),
      '</LabelTable><VolumeType><![CDATA[Label]]></VolumeType></VolumeInformation></CaretExtension>',
    ].join('\n'),
  );
  // Spaces pad it, as XML parsers refuse zeros.
  const bytes = new Uint8Array(alignment * Math.ceil((prefixBytes + xml.length) / alignment)).fill(32);
  const view = new DataView(bytes.buffer);
  view.setInt32(0, bytes.length, true);
  view.setInt32(4, 0, true);
  bytes.set(xml, prefixBytes);
  return bytes;
}

import type * as DicomParser from 'dicom-parser';
import { optional } from '../optional.js';
import { type Source, peek } from '../source.js';
import { dicomStart } from './signature.js';
import { textOf } from './tags.js';

export const syntaxes = {
  implicit: '1.2.840.10008.1.2',
  explicit: '1.2.840.10008.1.2.1',
  deflated: '1.2.840.10008.1.2.1.99',
  bigEndian: '1.2.840.10008.1.2.2',
  /** GE's own: implicit, with big-endian pixels. */
  bigEndianPixels: '1.2.840.113619.5.2',
};
export const pixelDataTag = 'x7fe00010';

/** How many bytes to read in each attempt to parse a header. The last is the limit. */
const headerLengths = [2 ** 14, 2 ** 17, 2 ** 20, 2 ** 23, 2 ** 25];

/** What follows a file's meta header. */
export interface Body {
  readonly source: Source;
  readonly start: number;
  readonly syntax: string;
}

export interface ParsedFile {
  readonly body: Body;
  readonly sopClass?: string;
  /** The elements up to the pixel data, or up to the damage. */
  readonly dataSet?: DicomParser.DataSet;
}

let parser: Promise<{ default: typeof DicomParser }> | undefined;

export async function loadParser(): Promise<typeof DicomParser> {
  return (await (parser ??= optional('dicom-parser', 'DICOM', import('dicom-parser')))).default;
}

/** The first `length` bytes of the body. */
export function readBody({ source, start, syntax }: Body, length: number): Promise<Uint8Array> {
  return peek(source, start, syntax === syntaxes.deflated ? 'deflate-raw' : undefined, length);
}

/** Removes elements whose value is truncated, which dicom-parser keeps. */
function dropCutElements({ elements, byteArray }: DicomParser.DataSet): void {
  for (const { tag, dataOffset, length } of Object.values(elements))
    if (tag !== pixelDataTag && dataOffset + length > byteArray.length) delete elements[tag];
}

/** Tells explicit from implicit VR by the first element, as writers omit or misstate the syntax. */
function elementSyntax(syntax: string, element: Uint8Array): string {
  if (syntax === syntaxes.deflated) return syntaxes.explicit;
  if (syntax === syntaxes.bigEndian) return syntax;
  return /^[A-Z]{2}$/.test(String.fromCharCode(...element.subarray(4, 6)))
    ? syntaxes.explicit
    : syntaxes.implicit;
}

/** Parses the header, reading little more than it needs. Undefined if the file is not DICOM. */
export async function parseFile(source: Source): Promise<ParsedFile | undefined> {
  const first = await source.read(0, 2 ** 12);
  const kind = dicomStart(first);
  if (!kind) return undefined;
  const { parseDicom, readPart10Header } = await loadParser();
  let body: Body = { source, start: 0, syntax: '' };
  let sopClass, dataSet;
  try {
    if (kind !== 'bare') {
      const absent = kind === 'marked' ? 0 : first[0] === 2 ? 132 : 128;
      const marked = new Uint8Array(absent + first.length);
      marked.set(first, absent);
      marked.set(new TextEncoder().encode('DICM'), 128);
      const meta = readPart10Header(marked) as DicomParser.DataSet & { position: number };
      body = { source, start: meta.position - absent, syntax: meta.string('x00020010') ?? '' };
      sopClass = meta.string('x00020002');
    }
  } catch {
    return { body };
  }
  const TransferSyntaxUID = elementSyntax(body.syntax, first.subarray(body.start));
  for (const length of headerLengths) {
    let bytes;
    try {
      bytes = await readBody(body, length);
      dataSet = parseDicom(bytes, { TransferSyntaxUID, untilTag: pixelDataTag });
    } catch (error) {
      dataSet = (error as Pick<ParsedFile, 'dataSet'>).dataSet;
    }
    if (!bytes || bytes.length < length || dataSet?.elements[pixelDataTag]) break;
  }
  if (dataSet) dropCutElements(dataSet);
  return { body, sopClass: textOf(dataSet, 'x00080016') || sopClass, dataSet };
}

/** All the elements of a file without pixels, or nothing if it is damaged. */
export async function parseWhole(body: Body, mostBytes: number): Promise<DicomParser.DataSet | undefined> {
  const [{ parseDicom }, bytes] = [await loadParser(), await readBody(body, mostBytes)];
  try {
    const dataSet = parseDicom(bytes, { TransferSyntaxUID: elementSyntax(body.syntax, bytes) });
    dropCutElements(dataSet);
    return dataSet;
  } catch {
    return undefined;
  }
}

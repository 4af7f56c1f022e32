import type { DataSet } from 'dicom-parser';

const utf8 = new TextDecoder();

export function textOf(dataSet: DataSet | undefined, tag: string, decoder = utf8): string {
  const { dataOffset = 0, length = 0 } = dataSet?.elements[tag] ?? {};
  const bytes = dataSet?.byteArray.subarray(dataOffset, dataOffset + Math.min(length, 256));
  return decoder.decode(bytes).replace(/\p{C}/gu, ' ').trim();
}

/** A decoder for the file's SpecificCharacterSet. DICOM and `TextDecoder` share the ISO-IR numbers. */
export function decoderOf(dataSet: DataSet | undefined): TextDecoder {
  const declared = textOf(dataSet, 'x00080005');
  if (/^GB(18030|K)$/.test(declared)) return new TextDecoder('gb18030');
  const number = /IR (10[019]|110|12[67]|138|14[489]|58)$/.exec(declared)?.[1];
  return number ? new TextDecoder(`iso-ir-${number}`) : utf8;
}

/** Some writers follow their locale, and use decimal commas. */
export const numbersOf = (text: string): number[] =>
  text ? text.split('\\').map((part) => Number(part.trim().replace(',', '.') || NaN)) : [];

const widths = { uint16: 2, uint32: 4, double: 8 };

export function binaryNumberOf(dataSet: DataSet, tag: string, type: keyof typeof widths): number | undefined {
  const { dataOffset = 0, length } = dataSet.elements[tag] ?? {};
  return length === widths[type] && dataOffset + length <= dataSet.byteArray.length
    ? dataSet[type](tag)
    : undefined;
}

export const shortOf = (dataSet: DataSet, tag: string): number => binaryNumberOf(dataSet, tag, 'uint16') ?? 0;

/** The items of a sequence. Several `tags` are a path through nested sequences. */
export function itemsOf(dataSet: DataSet | undefined, ...tags: string[]): DataSet[] {
  return tags.reduce(
    (sets, tag) =>
      sets.flatMap((set) => set.elements[tag]?.items?.flatMap((item) => item.dataSet ?? []) ?? []),
    dataSet ? [dataSet] : [],
  );
}

/** Where a frame's value is: in its own functional group, in the shared one, or else in the file itself. */
export function holderOf(dataSet: DataSet, frame: number, group: string, tag: string): DataSet {
  const item = (from: DataSet | undefined, sequence: string, at = 0): DataSet | undefined =>
    from?.elements[sequence]?.items?.[at]?.dataSet;
  const holders = [item(dataSet, 'x52009230', frame), item(dataSet, 'x52009229')];
  return holders.map((one) => item(one, group)).find((one) => one?.elements[tag]?.length) ?? dataSet;
}

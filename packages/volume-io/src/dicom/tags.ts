import type { DataSet } from 'dicom-parser';

const decoder = new TextDecoder();

export function textOf(dataSet: DataSet | undefined, tag: string): string {
  const { dataOffset = 0, length = 0 } = dataSet?.elements[tag] ?? {};
  const bytes = dataSet?.byteArray.subarray(dataOffset, dataOffset + Math.min(length, 256));
  return decoder.decode(bytes).replace(/\p{C}/gu, ' ').trim();
}

/** Some writers follow their locale, and use decimal commas. */
export const numbersOf = (text: string): number[] =>
  text ? text.split('\\').map((part) => Number(part.trim().replace(',', '.') || NaN)) : [];

export const shortOf = (dataSet: DataSet, tag: string): number =>
  (dataSet.elements[tag]?.length === 2 && dataSet.uint16(tag)) || 0;

import type { DataSet } from 'dicom-parser';
import { type Body, pixelDataTag, syntaxes } from './parse.js';
import { binaryNumberOf, shortOf, textOf } from './tags.js';

/** How a file's pixels are stored. */
export interface Pixels {
  readonly body: Body;
  readonly offset: number;
  readonly isEncapsulated: boolean;
  readonly columns: number;
  readonly rows: number;
  readonly frames: number;
  readonly bitsAllocated: number;
  readonly bitsStored: number;
  /** The highest of the stored bits, from 0. */
  readonly highBit: number;
  readonly isSigned: boolean;
  /** The range of stored values that pad the area outside the field of view, as unsigned 16-bit words. */
  readonly padding?: number[];
}

const mostSide = 8192;
/** Writers may pad pixel data by a row, or to a block of this size. Any more means a wrong header. */
const blockBytes = 2 ** 10;

export function pixelsOf(body: Body, dataSet: DataSet): Pixels {
  const { dataOffset, hadUndefinedLength = false } = dataSet.elements[pixelDataTag];
  const bitsAllocated = shortOf(dataSet, 'x00280100');
  const padding = binaryNumberOf(dataSet, 'x00280120', 'uint16');
  const paddingEnd = binaryNumberOf(dataSet, 'x00280121', 'uint16') ?? padding;
  return {
    body,
    offset: dataOffset,
    isEncapsulated: hadUndefinedLength,
    columns: shortOf(dataSet, 'x00280011'),
    rows: shortOf(dataSet, 'x00280010'),
    frames: Number(textOf(dataSet, 'x00280008')) || 1,
    bitsAllocated,
    bitsStored: shortOf(dataSet, 'x00280101') || bitsAllocated,
    highBit: shortOf(dataSet, 'x00280102'),
    isSigned: shortOf(dataSet, 'x00280103') === 1,
    padding: padding === undefined || bitsAllocated > 16 ? undefined : [padding, paddingEnd!],
  };
}

export const frameBytes = ({ columns, rows, bitsAllocated }: Pixels): number =>
  (columns * rows * bitsAllocated) / 8;

/** Why the header shows the pixels to be unreadable, if it does, as a phrase to follow "the file". */
export function pixelFault(pixels: Pixels, dataSet: DataSet): string | undefined {
  const { body, offset, frames, bitsAllocated } = pixels;
  if (![8, 16, 32].includes(bitsAllocated)) return `has pixels of ${bitsAllocated} bits, which are not read`;
  if (frameBytes(pixels) === 0 || !Number.isInteger(frames) || frames < 1)
    return `is damaged: its size is ${pixels.columns}×${pixels.rows}×${frames}`;
  if (Math.max(pixels.columns, pixels.rows) > mostSide)
    return `is past the limit of ${mostSide} pixels a side`;
  if (dataSet.elements.x00283000?.items?.length) return 'scales its values by a table, which is not read';
  if (pixels.isEncapsulated) return undefined;
  const wanted = frames * frameBytes(pixels);
  const stated = dataSet.elements[pixelDataTag].length;
  const excess = stated - wanted;
  // An excess that divides evenly among the rows suggests a wrong column count, not block padding.
  const mayBeBlock = pixels.rows === pixels.columns || excess % pixels.rows > 0;
  const spare = Math.max(2 * pixels.columns + 2, mayBeBlock ? Math.min(blockBytes, frameBytes(pixels)) : 0);
  if (excess < 0 || excess >= spare)
    return `is damaged: it has ${stated} bytes of pixels where its size needs ${wanted}`;
  const isShort = body.syntax !== syntaxes.deflated && body.start + offset + wanted > body.source.length;
  return isShort ? 'is truncated; copy it again' : undefined;
}

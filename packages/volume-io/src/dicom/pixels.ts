import type { DataSet } from 'dicom-parser';
import { type Body, pixelDataTag, syntaxes } from './parse.js';
import { shortOf, textOf } from './tags.js';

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
  readonly isSigned: boolean;
}

const mostSide = 8192;

export function pixelsOf(body: Body, dataSet: DataSet): Pixels {
  const { dataOffset, hadUndefinedLength = false } = dataSet.elements[pixelDataTag];
  const bitsAllocated = shortOf(dataSet, 'x00280100');
  return {
    body,
    offset: dataOffset,
    isEncapsulated: hadUndefinedLength,
    columns: shortOf(dataSet, 'x00280011'),
    rows: shortOf(dataSet, 'x00280010'),
    frames: Number(textOf(dataSet, 'x00280008')) || 1,
    bitsAllocated,
    bitsStored: shortOf(dataSet, 'x00280101') || bitsAllocated,
    isSigned: shortOf(dataSet, 'x00280103') === 1,
  };
}

export const frameBytes = ({ columns, rows, bitsAllocated }: Pixels): number =>
  (columns * rows * bitsAllocated) / 8;

/** Why the pixels cannot be read, as far as the header shows. Completes "the file". */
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
  if (stated < wanted || stated >= wanted + 2 * pixels.columns + 2)
    return `is damaged: it has ${stated} bytes of pixels where its size needs ${wanted}`;
  const isShort = body.syntax !== syntaxes.deflated && body.start + offset + wanted > body.source.length;
  return isShort ? 'is truncated; copy it again' : undefined;
}

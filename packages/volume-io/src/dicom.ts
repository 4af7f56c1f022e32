import type { Volume } from '@tomokit/volume';
import type { SeriesOptions } from './dicom/choose.js';
import type { CodecOptions } from './dicom/codecs.js';
import { scanOfStacks } from './dicom/scan.js';
import { findStacks } from './dicom/series.js';
import { type Bytes, memorySource } from './memory-source.js';
import { type ReadOptions, volumeOfScan } from './scan.js';

export type { DicomSeries } from './dicom/summary.js';

export interface DicomOptions extends SeriesOptions, CodecOptions, Pick<ReadOptions, 'onFinding'> {}

/** Reads a series from the bytes of its files, in any order. Scouts and projections among them are set aside. */
export async function decodeDicom(files: readonly Bytes[], options: DicomOptions = {}): Promise<Volume> {
  const stacks = await findStacks(files.map((bytes, i) => memorySource(bytes, `number ${i + 1}`)));
  return volumeOfScan(scanOfStacks(stacks, options).scan, options);
}

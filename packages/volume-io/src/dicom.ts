import type { TaskOptions, Volume } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import type { SeriesOptions } from './dicom/choose.js';
import type { CodecOptions } from './dicom/codec-options.js';
import { scanOfStacks } from './dicom/scan.js';
import { findStacks } from './dicom/series.js';
import { type Bytes, memorySource } from './memory-source.js';
import { type VolumeOptions, volumeOfScan } from './scan.js';

export type { SeriesOptions } from './dicom/choose.js';
export type { CodecOptions } from './dicom/codec-options.js';
export type { DicomSource, SourceSlice } from './dicom/source-types.js';
export type { DicomLabels, DicomSeries } from './dicom/summary.js';

/** The options of `decodeDicom`. */
export interface DicomOptions
  extends SeriesOptions, CodecOptions, TaskOptions, Pick<VolumeOptions, 'onFinding'> {}

/** Reads a DICOM series from its files' bytes, in any order. Scouts and projections are set aside. */
export async function decodeDicom(files: readonly Bytes[], options: DicomOptions = {}): Promise<Volume> {
  checkList(files, "the files' bytes");
  const stacks = await findStacks(
    files.map((bytes, i) => memorySource(bytes, `number ${i + 1}`)),
    options,
  );
  return volumeOfScan(scanOfStacks(stacks, options).scan, options);
}

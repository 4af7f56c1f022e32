import { type LabelMap, type Volume, toLabelMap } from '@tomokit/volume';
import type { SeriesOptions } from '../dicom/choose.js';
import { headerFile, readHeader } from '../formats.js';
import { type VolumeInfo, infoOf } from '../header.js';
import {
  type ReadOptions as FileOptions,
  type Scan,
  type Segmentation,
  scanOfHeader,
  segmentationOfScan,
  volumeOfScan,
} from '../scan.js';
import { checkLength } from '../stored-voxels.js';
import { isDicom } from './dicom-folders.js';
import { fileSource } from './file-source.js';
import { aboutScan } from './shown-names.js';

export interface ReadOptions extends FileOptions, SeriesOptions {}

async function openScan(path: string, options: ReadOptions): Promise<{ scan: Scan; files: string[] }> {
  if (await isDicom(path)) return (await import('./dicom.js')).openDicom(path, options);
  const source = await headerFile(await fileSource(path));
  const header = await readHeader(source, options);
  const findings = [...header.findings, ...(await checkLength(header))];
  const files = [source.name, ...(header.storage.source === source ? [] : [header.storage.source.name])];
  return { scan: scanOfHeader({ ...header, findings }), files };
}

/**
 * Reads a NIfTI, NRRD or MetaImage file, whatever its name, or a DICOM series from its folder or one of its
 * files. Values come scaled, and finite.
 */
export function readVolume(path: string, options: ReadOptions = {}): Promise<Volume> {
  return aboutScan(path, async () => volumeOfScan((await openScan(path, options)).scan, options));
}

/** Reads a file whose values must be whole numbers from 0 up. */
export function readLabelMap(path: string, options: ReadOptions = {}): Promise<LabelMap> {
  return aboutScan(path, async () => toLabelMap(await readVolume(path, options)));
}

/** Reads any file of labels, with the names and layers that a `.seg.nrrd` gives them. */
export function readSegmentation(path: string, options: ReadOptions = {}): Promise<Segmentation> {
  return aboutScan(path, async () => segmentationOfScan((await openScan(path, options)).scan, options));
}

/** Reads the headers, and lists what is doubtful in them. It finds most truncated files, but no other damage. */
export function readVolumeInfo(path: string, options: ReadOptions = {}): Promise<VolumeInfo> {
  return aboutScan(path, async () => infoOf((await openScan(path, options)).scan));
}

/** Every file that a scan consists of. A scan that cannot be read gives its own path. */
export async function volumeFiles(path: string, options: ReadOptions = {}): Promise<string[]> {
  return openScan(path, options).then(
    ({ files }) => files,
    () => [path],
  );
}

import { type LabelMap, type Volume } from '@tomokit/volume';
import { abortable } from '@tomokit/volume/internal';
import type { SeriesOptions } from '../dicom/choose.js';
import { headerFile, readHeader } from '../formats.js';
import { type VolumeInfo, infoOf } from '../header.js';
import {
  type Scan,
  type Segmentation,
  type VolumeOptions,
  labelsOf,
  scanOfHeader,
  segmentationOfScan,
  volumeOfScan,
} from '../scan.js';
import { checkLength } from '../stored-voxels.js';
import { isDicom } from './dicom-folders.js';
import { fileSource } from './file-source.js';
import { type Path, toPath } from '@tomokit/volume/node/internal';
import { aboutScan } from './shown-names.js';

/** The options of every reader of a path. */
export interface ReadOptions extends VolumeOptions, SeriesOptions {}

interface OpenScan {
  readonly scan: Scan;
  readonly files: string[];
}

async function openScan(path: string, options: ReadOptions): Promise<OpenScan> {
  if (await isDicom(path)) return (await import('./dicom.js')).openDicom(path, options);
  const source = await headerFile(await fileSource(path));
  const header = await readHeader(source, options);
  const findings = [...header.findings, ...(await checkLength(header))];
  const files = [source.name, ...(header.storage.source === source ? [] : [header.storage.source.name])];
  return { scan: scanOfHeader({ ...header, findings }), files };
}

async function withScan<Result>(
  path: Path,
  options: ReadOptions,
  work: (opened: OpenScan) => Result | Promise<Result>,
): Promise<Result> {
  const file = toPath(path);
  return abortable(options, () => aboutScan(file, async () => work(await openScan(file, options)), options));
}

/**
 * Reads a NIfTI, NRRD or MetaImage file, whatever its name, or a DICOM series from its folder or one of its
 * files. Values come scaled, and finite.
 */
export function readVolume(path: Path, options: ReadOptions = {}): Promise<Volume> {
  return withScan(path, options, ({ scan }) => volumeOfScan(scan, options));
}

/** Reads a file whose values must be whole numbers from 0 up. */
export function readLabelMap(path: Path, options: ReadOptions = {}): Promise<LabelMap> {
  return withScan(path, options, async ({ scan }) => labelsOf(scan, await volumeOfScan(scan, options)));
}

/** Reads any file of labels, with the names and layers that a `.seg.nrrd` or a NIfTI label table gives them. */
export function readSegmentation(path: Path, options: ReadOptions = {}): Promise<Segmentation> {
  return withScan(path, options, ({ scan }) => segmentationOfScan(scan, options));
}

/** Reads the headers, and lists what is doubtful in them. It finds most truncated files, but no other damage. */
export function readVolumeInfo(path: Path, options: ReadOptions = {}): Promise<VolumeInfo> {
  return withScan(path, options, ({ scan }) => infoOf(scan));
}

/** What `readVolumeInfo`, `readVolume` and `volumeFiles` give, from one pass over the headers. */
export function readWholeScan(
  path: string,
  options: ReadOptions,
): Promise<{ info: VolumeInfo; volume: Volume; files: string[] }> {
  return withScan(path, options, async ({ scan, files }) => ({
    info: infoOf(scan),
    volume: await volumeOfScan(scan, options),
    files,
  }));
}

/** Every file that a scan consists of. A scan that cannot be read gives its own path. */
export async function volumeFiles(path: string, options: ReadOptions = {}): Promise<string[]> {
  return openScan(path, options).then(
    ({ files }) => files,
    () => [path],
  );
}

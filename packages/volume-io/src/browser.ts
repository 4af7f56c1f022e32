import { type Grid, TomokitError, type Volume } from '@tomokit/volume';
import { abortable, aboutFile, checkList } from '@tomokit/volume/internal';
import { type SeriesOptions, chooseSeries } from './dicom/choose.js';
import type { CodecOptions } from './dicom/codec-options.js';
import { scanOfStacks } from './dicom/scan.js';
import { findStacks } from './dicom/series.js';
import type { DicomSeries } from './dicom/summary.js';
import { headerFile, readHeader } from './formats.js';
import { droppedSource } from './memory-source.js';
import {
  type Segmentation,
  type VolumeOptions,
  scanOfHeader,
  segmentationOfScan,
  volumeOfScan,
} from './scan.js';
import { fileName } from './source.js';
import { isVolumePath } from './volume-names.js';

/** The options of `decodeFiles`. */
export interface FilesOptions extends VolumeOptions, SeriesOptions, CodecOptions {
  /** Called with the DICOM series that is read, and with all the series that the files hold. */
  readonly onSeries?: (chosen: DicomSeries, all: readonly DicomSeries[]) => void;
}

/** The options of `decodeLabelFiles`. */
export interface LabelFilesOptions extends VolumeOptions, SeriesOptions, CodecOptions {
  /** The scan on which the labels are drawn: its DICOM files, or its grid. */
  readonly scan: readonly File[] | Grid;
}

/** The URL of a codec's `.wasm` file. A bundler copies these files into the site and fills in the URLs. */
function locateFile(name: string): string {
  if (name.startsWith('charls'))
    return new URL('@cornerstonejs/codec-charls/decodewasm', import.meta.url).href;
  if (name.startsWith('openjpeg'))
    return new URL('@cornerstonejs/codec-openjpeg/decodewasm', import.meta.url).href;
  return new URL('@cornerstonejs/codec-libjpeg-turbo-8bit/decodewasm', import.meta.url).href;
}

/**
 * Reads the scan among dropped files, as `readVolume` would from disk: one NIfTI, NRRD or MetaImage file, a
 * header with its voxels, or a DICOM folder, where the series is chosen by the same rule.
 */
export async function decodeFiles(files: readonly File[], options: FilesOptions = {}): Promise<Volume> {
  checkList(files, 'the files');
  const shown = files.filter(({ name }) => !fileName(name).startsWith('.'));
  const sources = shown.map((file) => droppedSource(file, shown));
  const volumes = sources.filter(({ name }) => isVolumePath(name));
  // Volume files beside a series are its mask or a copy. An .img or .raw file could pass for a slice.
  const stacks = await findStacks(
    sources.filter(
      ({ name }) => !isVolumePath(name) && !(volumes.length > 0 && /\.(img|z?raw)$/i.test(name)),
    ),
    { locateFile, ...options },
  );
  if (stacks.length > 0) {
    options.onSeries?.(chooseSeries(stacks, options).chosen, stacks);
    return volumeOfScan(scanOfStacks(stacks, { locateFile, ...options }).scan, options);
  }
  const [source, another] = volumes.length > 0 ? volumes : sources;
  if (!source || another) {
    const held = volumes.length > 1 ? `${volumes.length} scans; give one at a time` : 'no scan';
    throw new TomokitError('bad-input', `these files hold ${held}`);
  }
  return abortable(options, () =>
    aboutFile(fileName(source.name), async () =>
      volumeOfScan(scanOfHeader(await readHeader(await headerFile(source), options)), options),
    ),
  );
}

/**
 * Reads the DICOM Segmentations and RT Structure Sets among dropped files as label maps on their scan's grid.
 * Returns undefined if there are none.
 */
export async function decodeLabelFiles(
  files: readonly File[],
  options: LabelFilesOptions,
): Promise<Segmentation | undefined> {
  checkList(files, 'the files');
  const settings = { locateFile, ...options };
  const sourcesOf = (some: readonly File[]) => some.map((file) => droppedSource(file));
  // Exports often give every Segmentation the same name, and stacks refer to their files by name.
  const sources = sourcesOf(files).map((source, i) => ({ ...source, name: `${i}/${source.name}` }));
  const found = (await findStacks(sources, settings)).flatMap(({ labels, files: [name] }) =>
    labels ? { labels, source: sources.find((source) => source.name === name)! } : [],
  );
  if (found.length === 0) return undefined;
  const { scan } = options;
  const opened =
    'size' in scan ? undefined : scanOfStacks(await findStacks(sourcesOf(scan), settings), settings);
  const { scanOfLabels } = await import('./dicom/labels/scan.js');
  const beneath = { grid: opened?.scan.grid ?? (scan as Grid), dicom: opened?.dicom };
  return segmentationOfScan(await scanOfLabels(found, beneath, settings), options);
}

import { type LabelMap, TomokitError, type Volume } from '@tomokit/volume';
import { abortable } from '@tomokit/volume/internal';
import type { SeriesOptions } from '../dicom/choose.js';
import type { LabelFile } from '../dicom/labels/scan.js';
import type { OpenScan } from '../dicom/scan.js';
import type { DicomSource } from '../dicom/source-types.js';
import { headerFile, readHeader } from '../formats.js';
import { type VolumeInfo, infoOf } from '../header.js';
import {
  type Segmentation,
  type VolumeOptions,
  labelLayer,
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

/** The options of `readVolume` and the other functions that read from a path. */
export interface ReadOptions extends VolumeOptions, SeriesOptions {}

/** The options of the readers that also take a DICOM Segmentation or RT Structure Set. */
export interface LabelOptions extends ReadOptions {
  /**
   * The scan to draw DICOM labels on. `series`, `volume` and `prefer` then apply to that scan. Default: the
   * scan that the labels refer to, in or next to their folder.
   */
  readonly scan?: Path;
  /** Accepts DICOM labels off the scan's slices, or of another series in the same frame of reference. */
  readonly resample?: boolean;
}

async function openScan(path: string, options: ReadOptions): Promise<OpenScan> {
  if (await isDicom(path)) return (await import('./dicom.js')).openDicom(path, options);
  const source = await headerFile(await fileSource(path));
  const header = await readHeader(source, options);
  const findings = [...header.findings, ...(await checkLength(header))];
  const files = [source.name, ...(header.storage.source === source ? [] : [header.storage.source.name])];
  return { scan: scanOfHeader({ ...header, findings }), files };
}

async function labelFilesAt(path: string, sought = false): Promise<LabelFile[]> {
  return (await isDicom(path)) ? (await import('./dicom-labels.js')).labelFilesAt(path, sought) : [];
}

/** Whether the path is a DICOM SEG or RTSTRUCT file, or a folder or list with such files and no scan. */
export async function isDicomLabels(path: Path): Promise<boolean> {
  return (await labelFilesAt(toPath(path)).catch(() => [])).length > 0;
}

async function openScanOrLabels(path: string, options: LabelOptions): Promise<OpenScan> {
  const files = await labelFilesAt(path, options.scan !== undefined);
  if (files.length === 0) return openScan(path, options);
  const scan =
    options.scan === undefined
      ? undefined
      : await withScan(options.scan, options, (opened) => opened, openScan);
  return (await import('./dicom-labels.js')).openLabels(files, scan, options);
}

async function withScan<Result>(
  path: Path,
  options: LabelOptions,
  work: (opened: OpenScan) => Result | Promise<Result>,
  open = openScanOrLabels,
): Promise<Result> {
  const file = toPath(path);
  return abortable(options, () => aboutScan(file, async () => work(await open(file, options)), options));
}

/**
 * Reads a NIfTI, NRRD or MetaImage file, whatever its name, or a DICOM series from its folder or one of its
 * files. Slope and intercept are applied. NaN or infinite voxels are an error, unless `fillNonFinite` is set.
 */
export function readVolume(path: Path, options: ReadOptions = {}): Promise<Volume> {
  return withScan(path, options, ({ scan }) => volumeOfScan(scan, options), openScan);
}

/** Reads a label map. Its values must be whole numbers from 0 up. */
export function readLabelMap(path: Path, options: LabelOptions = {}): Promise<LabelMap> {
  return withScan(path, options, async ({ scan }) => labelsOf(scan, await volumeOfScan(scan, options)));
}

/** Reads labels with their names and layers, from a `.seg.nrrd`, a NIfTI label table or DICOM labels. */
export function readSegmentation(path: Path, options: LabelOptions = {}): Promise<Segmentation> {
  return withScan(path, options, ({ scan }) => segmentationOfScan(scan, options));
}

/**
 * Reads only a scan's headers, and lists anything suspect in `findings`. It detects most truncated files, but
 * no other damage to the voxels.
 */
export function readVolumeInfo(path: Path, options: LabelOptions = {}): Promise<VolumeInfo> {
  return withScan(path, options, ({ scan }) => infoOf(scan));
}

/**
 * The results of `readVolumeInfo`, `readVolume` and `volumeFiles`, from one pass over the headers. With
 * `allLayers`, `above` holds the layers after the first.
 */
export function readWholeScan(
  path: string,
  options: LabelOptions & { readonly allLayers?: boolean },
): Promise<{ info: VolumeInfo; volume: Volume | LabelMap; above: LabelMap[]; files: string[] }> {
  return withScan(path, options, async ({ scan, files }) => {
    const isLayered = options.allLayers && (scan.layers ?? 1) > 1;
    const [volume, ...above] = isLayered
      ? (await segmentationOfScan(scan, options)).layers
      : [await volumeOfScan(scan, options)];
    return { info: infoOf(scan), volume, above: above as LabelMap[], files };
  });
}

/** Reads a DICOM scan's headers for `encodeDicomResults`. Any other format is an error. */
export function readDicomSource(path: Path, options: ReadOptions = {}): Promise<DicomSource> {
  const sourceOf = async ({ dicom }: OpenScan): Promise<DicomSource> => {
    if (!dicom)
      throw new TomokitError('bad-argument', 'this is not DICOM, so it has no study for DICOM results');
    return (await import('../dicom/source.js')).sourceOfStack(dicom.chosen);
  };
  return withScan(path, options, sourceOf, openScan);
}

/** Opens labels to read layer by layer. The open scan is held weakly, and reopened if it was collected. */
export async function openLayers(
  path: string,
  options: LabelOptions,
): Promise<{ info: VolumeInfo; read: (layer: number) => Promise<LabelMap> }> {
  const open = () => withScan(path, options, ({ scan }) => scan);
  let kept = new WeakRef(await open());
  return {
    info: infoOf(kept.deref()!),
    async read(layer) {
      const scan = kept.deref() ?? (await open());
      kept = new WeakRef(scan);
      return aboutScan(path, () => labelLayer(scan, layer, options));
    },
  };
}

/** The DICOM labels that may be read from a path. */
export async function dicomLabelFiles(path: string): Promise<string[]> {
  return (await labelFilesAt(path, true).catch(() => [])).map(({ source }) => source.name);
}

/** Every file that a scan consists of. A scan that cannot be read gives its own path. */
export async function volumeFiles(path: string, options: ReadOptions = {}): Promise<string[]> {
  return openScan(path, options).then(
    ({ files }) => files,
    () => [path],
  );
}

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

/** The options of every reader of a path. */
export interface ReadOptions extends VolumeOptions, SeriesOptions {}

/** The options of the readers that also take a DICOM Segmentation or RT Structure Set. */
export interface LabelOptions extends ReadOptions {
  /** The scan on whose grid those are drawn; `series`, `volume` and `prefer` are then its. Default: the one beside them. */
  readonly scan?: Path;
  /** Whether they may lie off its slices, or name another series in its frame of reference. */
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

/** Whether the path is a DICOM Segmentation or RT Structure Set, or a folder or list that has those and no scan. */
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
 * files. Values come scaled, and finite.
 */
export function readVolume(path: Path, options: ReadOptions = {}): Promise<Volume> {
  return withScan(path, options, ({ scan }) => volumeOfScan(scan, options), openScan);
}

/** Reads a file whose values must be whole numbers from 0 up. */
export function readLabelMap(path: Path, options: LabelOptions = {}): Promise<LabelMap> {
  return withScan(path, options, async ({ scan }) => labelsOf(scan, await volumeOfScan(scan, options)));
}

/** Reads any file of labels, with the names and layers that a `.seg.nrrd`, a NIfTI label table or DICOM gives them. */
export function readSegmentation(path: Path, options: LabelOptions = {}): Promise<Segmentation> {
  return withScan(path, options, ({ scan }) => segmentationOfScan(scan, options));
}

/** Reads the headers, and lists what is doubtful in them. It finds most truncated files, but no other damage. */
export function readVolumeInfo(path: Path, options: LabelOptions = {}): Promise<VolumeInfo> {
  return withScan(path, options, ({ scan }) => infoOf(scan));
}

/**
 * What `readVolumeInfo`, `readVolume` and `volumeFiles` give, from one pass over the headers. With `allLayers`, those
 * after the first are `above`.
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

/** Reads the headers of a DICOM scan for `encodeDicomResults` of `@tomokit/dicom-results`. Any other is an error. */
export function readDicomSource(path: Path, options: ReadOptions = {}): Promise<DicomSource> {
  const sourceOf = async ({ dicom }: OpenScan): Promise<DicomSource> => {
    if (!dicom)
      throw new TomokitError('bad-argument', 'this is not DICOM, so it has no study for DICOM results');
    return (await import('../dicom/source.js')).sourceOfStack(dicom.chosen);
  };
  return withScan(path, options, sourceOf, openScan);
}

/** A file's header, and a reader of one layer at a time. What the layers share is kept only while memory allows. */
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

// Holds one scan and its results, so that the page only ever handles a slice.
import { findDetections } from '@tomokit/aneurysm-detection';
import type { Detection } from '@tomokit/annotations';
import type { ScanId } from '@tomokit/datasets';
import { type SacMeasurement, measureDetections, measureSac, sacLabelMap } from '@tomokit/measurements';
import type { View } from '@tomokit/report/internal';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type Vec3,
  type Volume,
  type WorldPoint,
  affineDeterminant,
  applyAffine,
  assertFitForModel,
  assertSameGrid,
  blockMaxima,
  isSameGrid,
  perAxis,
  reorientLike,
  resampleLabels,
  spacingMm,
  toClosestRas,
  toLabelMap,
  valueRange,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { type LabelRun, forEachRun } from '@tomokit/volume/internal';
import { encodeVolume } from '@tomokit/volume-io';
import { type FilesOptions, type LabelFilesOptions, decodeFiles } from '@tomokit/volume-io/browser';
import type { DicomSeries } from '@tomokit/volume-io/dicom';
import { expose } from 'comlink';
import type { Picture } from '../display/paint.js';
import type { Slab } from '../display/plane.js';
import { silhouettesOf } from '../display/silhouettes.js';
import { type Look, lookOf, sampleOf } from '../display/windows.js';
import { fingerprint } from './fingerprint.js';
import { type DicomFacts, type Identity, dicomFacts, identityOf } from './identity.js';
import { type DroppedLabels, readDicomLabels, readLabelFile } from './label-file.js';
import { moved } from './threads.js';

export interface ScanFacts {
  /** In its closest RAS order, as everything here is. */
  readonly grid: Grid;
  /** In the file's own order. */
  readonly stored: Grid;
  readonly look: Look;
  readonly findings: Finding[];
  readonly fingerprint: string;
  readonly dicom?: DicomFacts;
  /** Above 1 for a 4D file. */
  readonly volumes: number;
}

export type ScanOptions = Pick<FilesOptions, 'series' | 'fillNonFinite' | 'prefer'>;

/** A result's maps, as `keepLabels` or `keepSearch` takes them. */
export type PackedMaps = { labels: File } | { searched: File; probability: File };

export interface SlabRequest extends Slab {
  readonly view: View;
  readonly searchedOnly: boolean;
  /** Whether the sacs of `keepSacs` are those of the detections on show. */
  readonly withSacs?: boolean;
}

/** NiiVue keeps three textures of four bytes a voxel, and rebuilds them at each change. */
const voxelsIn3d = 4e6;

let stored: Grid;
let scan: Volume;
/** The channel that the panes show. */
let onShow: Volume;
let identity: Identity;
/** The scan that DICOM labels are rasterised on, with its reading options. */
let beneath: LabelFilesOptions;
let labels: LabelMap | undefined;
let reference: LabelMap | undefined;
let sacs: LabelMap | undefined;
let searched: LabelMap | undefined;
let searchedScan: Volume | undefined;
/** The probability map. If it is a file, it is decoded only when the threshold is changed. */
let probability: Volume | File | undefined;

const gridOf = ({ size, affine, source }: Grid): Grid => ({ size, affine, source });

async function onScan(map: LabelMap | File): Promise<LabelMap> {
  const upright = toClosestRas(map instanceof File ? toLabelMap(await decodeFiles([map], { prefer })) : map);
  return isSameGrid(upright, scan) ? upright : resampleLabels(upright, scan);
}

function shown(searchedOnly: boolean): Volume {
  if (!searchedOnly || !searched) return onShow;
  if (!searchedScan) {
    const data = onShow.data.slice();
    const [least] = valueRange(data);
    for (let i = 0; i < data.length; i++) if (!searched.data[i]) data[i] = least;
    searchedScan = volumeOn(scan, data);
  }
  return searchedScan;
}

function coarse<Voxels extends Volume | LabelMap>(voxels: Voxels): Voxels {
  const sideMm = Math.cbrt((voxelCount(scan) * Math.abs(affineDeterminant(scan.affine))) / voxelsIn3d);
  const block = perAxis((axis) => Math.max(1, Math.round(sideMm / spacingMm(scan.affine)[axis])));
  return blockMaxima(voxels, { block });
}

const packed = async (map: Volume | LabelMap | File): Promise<File> =>
  map instanceof File ? map : new File([await encodeVolume(map)], 'map.nii.gz');

/** Also applied to a result's maps, since they have their scan's header. */
let prefer: ScanOptions['prefer'];

async function decodeChannel(files: File[], volume?: number, onFinding?: (finding: Finding) => void) {
  return toClosestRas(await decodeFiles(files, { volume, prefer, onFinding }));
}

const api = {
  async open(files: File[], options: ScanOptions): Promise<ScanFacts> {
    const findings: Finding[] = [];
    let [series, others]: [DicomSeries?, (readonly DicomSeries[])?] = [];
    const decode = (volume?: number) =>
      decodeFiles(files, {
        ...options,
        volume,
        onFinding: (finding) => findings.push(finding),
        onSeries: (chosen, all) => ([series, others] = [chosen, all]),
      });
    let volumes = 1;
    const given = await decode().catch((error: Error) => {
      volumes = Number(/take one of its (\d+) volumes/.exec(error.message)?.[1]);
      if (!volumes) throw error;
      return decode(0);
    });
    const dicom = series && (await dicomFacts(files, series, others!));
    prefer = options.prefer;
    [stored, scan] = [gridOf(given), toClosestRas(given)];
    onShow = scan;
    identity = await identityOf(scan, files, series);
    beneath = { ...options, scan: series ? files : stored };
    const sample = sampleOf(scan.data);
    // The affine is included: after a header is corrected, the same voxels lie elsewhere.
    const print = fingerprint(sample) + fingerprint(scan.affine);
    return { grid: gridOf(scan), stored, look: lookOf(sample), findings, fingerprint: print, dicom, volumes };
  },

  /** Changes only what is drawn. Marks and results stay those of the scan. */
  async showChannel(files: File[], volume?: number): Promise<Look> {
    const channel = await decodeChannel(files, volume);
    assertSameGrid(scan, channel);
    [onShow, searchedScan] = [channel, undefined];
    return lookOf(sampleOf(channel.data));
  },

  identity: (): Promise<ScanId> => identity.id(),
  hasId: (id: ScanId): Promise<boolean> => identity.has(id),

  picture({ view, first, count, searchedOnly, withSacs }: SlabRequest): Picture {
    const outlined = withSacs ? sacs : labels;
    const box = {
      start: perAxis((axis) => (axis === view.through ? first : 0)),
      size: perAxis((axis) => (axis === view.through ? count : scan.size[axis])),
      block: perAxis((axis) => (axis === view.through ? count : 1)),
    };
    return {
      columns: scan.size[view.across],
      rows: scan.size[view.down],
      values: blockMaxima(shown(searchedOnly), box).data,
      labels: outlined && silhouettesOf(outlined, view, { first, count }),
      reference: reference && silhouettesOf(reference, view, { first, count }),
    };
  },

  /** The slice from which a projection takes the value at a voxel. */
  brightestSlice({ view, first, count, searchedOnly }: SlabRequest, voxel: Vec3): number {
    const { data } = blockMaxima(shown(searchedOnly), {
      start: perAxis((axis) => (axis === view.through ? first : voxel[axis])),
      size: perAxis((axis) => (axis === view.through ? count : 1)),
      block: [1, 1, 1],
    });
    return first + data.indexOf(valueRange(data)[1]);
  },

  valueAt: ([x, y, z]: Vec3): number => onShow.data[x + scan.size[0] * (y + scan.size[1] * z)],
  coarseScan: (searchedOnly: boolean): Volume => coarse(shown(searchedOnly)),
  coarseLabels: (): LabelMap => coarse(labels!),

  copyOfScan(): Volume {
    const copy = volumeOn(scan, scan.data.slice());
    return moved(copy, copy);
  },

  async readChannel(files: File[], volume?: number): Promise<Volume> {
    const findings: Finding[] = [];
    const channel = await decodeChannel(files, volume, (finding) => findings.push(finding));
    assertFitForModel(findings);
    return moved(channel, channel);
  },

  async keepSearch(search: { searched: LabelMap | File; probability: Volume | File }): Promise<void> {
    [searched, probability] = [await onScan(search.searched), search.probability];
    searchedScan = labels = reference = undefined;
  },

  async detectionsAt(threshold: number, minVolumeMm3: number): Promise<Detection[]> {
    const kept = probability!;
    const volume = kept instanceof File ? await decodeFiles([kept], { prefer }) : kept;
    if (probability === kept) probability = volume;
    return findDetections(volume, { threshold, minVolumeMm3 });
  },

  sacAt: (centre: WorldPoint): SacMeasurement => measureSac(scan, { centre }),
  sacsOf: (detections: readonly Detection[]): SacMeasurement[] => measureDetections(scan, detections),

  keepSacs(detections: readonly Detection[]): SacMeasurement[] {
    const found = measureDetections(scan, detections);
    sacs = found.some(({ reason }) => reason === undefined) ? sacLabelMap(scan, found) : undefined;
    return found;
  },

  /** Stores a label map and any reference. Returns a point within each label, where it is widest. */
  async keepLabels(found: LabelMap | File, expected?: File): Promise<Map<number, WorldPoint>> {
    [labels, reference] = [await onScan(found), expected && (await onScan(expected))];
    searchedScan = searched = probability = undefined;
    const widest = new Map<number, LabelRun>();
    forEachRun(labels, (run) => {
      if (run.length > (widest.get(run.label)?.length ?? 0)) widest.set(run.label, run);
    });
    const middleOf = ({ x, y, z, length }: LabelRun) =>
      applyAffine(scan.affine, [x + (length - 1) / 2, y, z]);
    return new Map([...widest].map(([label, run]) => [label, middleOf(run)]));
  },

  async readLabels(files: File[], isNamedSo: boolean): Promise<DroppedLabels | undefined> {
    const found =
      (await readLabelFile(files, scan, isNamedSo)) ??
      (await readDicomLabels(files, scan, beneath, isNamedSo));
    return found && moved(found, found.labels);
  },

  packMaps: async (): Promise<PackedMaps> =>
    labels
      ? { labels: await packed(labels) }
      : { searched: await packed(searched!), probability: await packed(probability!) },

  labelsFile: (): Promise<Uint8Array<ArrayBuffer>> => encodeVolume(reorientLike(labels!, stored)),
};

export type ScanApi = typeof api;
expose(api);

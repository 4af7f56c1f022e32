// A dropped file as the label map of a scan.
import { placeOnScan } from '@tomokit/datasets/internal';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import { measureOrgans } from '@tomokit/organ-segmentation/internal';
import { type Finding, type LabelMap, TomokitError, type Volume, isTomokitError } from '@tomokit/volume';
import { aboutFile, forEachRun, warning } from '@tomokit/volume/internal';
import { type Segment, decodeSegmentation, decodeVolumeInfo } from '@tomokit/volume-io';
import { type LabelFilesOptions, decodeLabelFiles } from '@tomokit/volume-io/browser';
import { volumeExtension } from '@tomokit/volume-io/internal';

export interface DroppedLabels {
  /** On the scan's grid. */
  readonly labels: LabelMap;
  readonly volumes: OrganVolume[];
  readonly findings: Finding[];
  /** Set for DICOM labels, whose file name is not shown since it may name the patient. */
  readonly isDicom?: boolean;
}

/** Labels come in runs, unlike intensities. A thin mask has short runs, but few distinct values. */
function looksLikeLabels(map: LabelMap, isNamedSo: boolean): boolean {
  const seen = new Set<number>();
  let [voxels, runs] = [0, 0];
  forEachRun(map, ({ label, length }) => {
    if (label > 0) [voxels, runs] = [voxels + length, runs + 1];
    seen.add(label);
  });
  return (voxels >= 2 * runs || seen.size <= 8) && (isNamedSo || [...seen].every((label) => label < 256));
}

const headerEnding = /\.(hdr|nhdr|mhd)(\.gz)?$/i;
const stemOf = ({ name }: File): string => name.replace(/\.\w+(\.gz)?$/i, '');
const sides = ({ size }: Pick<Volume, 'size'>): string => size.toSorted().join();

/** Undefined if it is no label map, or is not on the scan's grid and not `isNamedSo`. `scan` is in RAS order. */
export async function readLabelFile(
  [file, ...others]: readonly File[],
  scan: Volume,
  isNamedSo: boolean,
): Promise<DroppedLabels | undefined> {
  const voxels = headerEnding.test(file.name)
    ? others.find((one) => stemOf(one) === stemOf(file))
    : undefined;
  const [bytes, data] = [await file.arrayBuffer(), await voxels?.arrayBuffer()];
  // What does not read as labels is opened as a scan, which reports any damage.
  const info = await decodeVolumeInfo(bytes, { data }).catch(() => undefined);
  if (!info || (!isNamedSo && sides(info) !== sides(scan))) return undefined;
  const { layers = [], segments = [] } = (await decodeSegmentation(bytes, { data }).catch(() => {})) ?? {};
  if (layers.length === 0 || (segments.length === 0 && !looksLikeLabels(layers[0], isNamedSo)))
    return undefined;
  const labels = await aboutFile(file.name, () => {
    try {
      return placeOnScan(layers[0], scan, { mayBeCropped: /\.seg\.nrrd$/i.test(file.name) }).labels;
    } catch (cause) {
      if (!isTomokitError(cause)) throw cause;
      if (!isNamedSo) return undefined;
      const message = 'this label map is not on the grid of the scan on show: open its own scan first';
      throw new TomokitError('grid-mismatch', message, { cause });
    }
  });
  if (!labels) return undefined;
  const findings =
    layers.length > 1 ? [warning('layers', `only the first of its ${layers.length} layers is shown`)] : [];
  return { labels, volumes: volumesOf(labels, 0, segments, scan), findings };
}

function volumesOf(
  labels: LabelMap,
  index: number,
  segments: readonly Segment[],
  scan: Volume,
): OrganVolume[] {
  const names: string[] = [];
  forEachRun(labels, ({ label }) => (names[label] ??= `label ${label}`));
  for (const { label, name } of segments.filter(({ layer }) => layer === index)) names[label] = name;
  const all = measureOrgans(
    labels,
    Array.from(names, (name = '') => name),
    scan,
  );
  return all.filter(({ voxels }) => voxels > 0);
}

/**
 * Reads DICOM labels. Overlapping segments are each measured whole, and the smaller is shown on top. Labels
 * of another scan are an error only if `mustFit`.
 */
export async function readDicomLabels(
  files: readonly File[],
  scan: Volume,
  options: LabelFilesOptions,
  mustFit: boolean,
): Promise<DroppedLabels | undefined> {
  if (volumeExtension.test(files[0].name)) return undefined;
  const findings: Finding[] = [];
  const found = await decodeLabelFiles(files, { ...options, onFinding: (one) => findings.push(one) }).catch(
    (error: unknown) => {
      if (mustFit || !isTomokitError(error) || !error.message.includes('another scan')) throw error;
    },
  );
  if (!found) return undefined;
  const layers = found.layers.map((layer) => placeOnScan(layer, scan, {}).labels);
  const volumes = layers.flatMap((layer, index) => volumesOf(layer, index, found.segments, scan));
  const [labels, ...above] = layers;
  for (const { data } of above)
    for (let i = 0; i < data.length; i++) if (data[i] !== 0) labels.data[i] = data[i];
  return { labels, volumes: volumes.sort((a, b) => a.label - b.label), findings, isDicom: true };
}

import {
  type Finding,
  type LabelMap,
  type TaskOptions,
  type Volume,
  type VoxelArray,
  TomokitError,
  toLabelMap,
  volumeOn,
} from '@tomokit/volume';
import type { Description, Header, PartOptions, Segment } from './header.js';
import type { GeometryOptions } from './nifti/geometry.js';
import { partOfValues, readStoredValues } from './stored-voxels.js';
import { type VoxelOptions, trueValues } from './voxels.js';

/** The options of every reader of a volume, from bytes or from files. */
export interface VolumeOptions extends GeometryOptions, PartOptions, VoxelOptions, TaskOptions {
  /** The layer to read of a segmentation that has several, from 0. */
  readonly layer?: number;
  /** Called with each warning or note about the headers. */
  readonly onFinding?: (finding: Finding) => void;
}

/** Label maps on one grid, with the names of their segments. Overlapping segments need several layers. */
export interface Segmentation {
  readonly layers: LabelMap[];
  /** Empty if the file names nothing. */
  readonly segments: Segment[];
}

/** A scan of any format whose headers have been read. */
export interface Scan extends Description {
  /** The values of one layer, in an array of their own. */
  layer(index: number, options: VoxelOptions & TaskOptions): Promise<VoxelArray>;
}

export function scanOfHeader(header: Header): Scan {
  const { layers = 1 } = header;
  let stored: VoxelArray | undefined;
  return {
    ...header,
    async layer(index, options) {
      const values = stored ?? trueValues(await readStoredValues(header, options), header, options);
      return layers === 1 ? values : partOfValues((stored = values), { index, count: layers, run: 1 });
    },
  };
}

export async function volumeOfScan(scan: Scan, options: VolumeOptions): Promise<Volume> {
  const { layers = 1, segments = [] } = scan;
  const { layer = 0 } = options;
  if (layers > 1 && options.layer === undefined) {
    throw new TomokitError(
      'unsupported',
      `this is a 4D segmentation, with ${segments.length} segments in ${layers} layers that may overlap; take one layer, as \`tomokit convert --layer 0\` does, or convert it to a .seg.nrrd`,
    );
  }
  if (!(Number.isInteger(layer) && layer >= 0 && layer < layers)) {
    throw new TomokitError('bad-argument', `there is no layer ${layer}; the last is ${layers - 1}`);
  }
  scan.findings.forEach((finding) => options.onFinding?.(finding));
  return volumeOn(scan.grid, await scan.layer(layer, options));
}

/**
 * Converts a scan's values to labels, rounding in place. nibabel may store float labels as integers with a
 * slope, which leaves each up to half a quantisation step from its whole number.
 */
export function labelsOf({ type, slope }: Pick<Scan, 'type' | 'slope'>, volume: Volume): LabelMap {
  const { data } = volume;
  if (!type.name.startsWith('float') && Math.abs(slope) < 0.5) {
    const tolerance = 0.51 * Math.abs(slope);
    for (let i = 0; i < data.length; i++) {
      const label = Math.round(data[i]);
      if (Math.abs(data[i] - label) <= tolerance) data[i] = label;
    }
  }
  return toLabelMap(volume);
}

export const labelLayer = async (scan: Scan, index: number, options: VolumeOptions): Promise<LabelMap> =>
  labelsOf(scan, volumeOn(scan.grid, await scan.layer(index, options)));

export async function segmentationOfScan(scan: Scan, options: VolumeOptions): Promise<Segmentation> {
  scan.findings.forEach((finding) => options.onFinding?.(finding));
  const layers: LabelMap[] = [];
  while (layers.length < (scan.layers ?? 1)) layers.push(await labelLayer(scan, layers.length, options));
  return { layers, segments: scan.segments ?? [] };
}

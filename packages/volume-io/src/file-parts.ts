import {
  type LabelMap,
  type TaskOptions,
  type Volume,
  type VoxelArray,
  TomokitError,
  assertSameGrid,
} from '@tomokit/volume';
import { checkList, checkVolume } from '@tomokit/volume/internal';
import { dataTypeOfArray } from './data-types.js';
import type { NamedLabel, Segment } from './header.js';
import { assertWithinLimits } from './limits.js';
import { metaImageHeader } from './metaimage/write.js';
import { niftiHeader } from './nifti/write.js';
import { nrrdHeader } from './nrrd/write.js';
import { storedValues } from './voxels.js';

/** The options of `writeVolume` and `encodeVolume`. */
export interface WriteOptions extends TaskOptions {
  /** Label names, stored as 3D Slicer does in NRRD and as TotalSegmentator in NIfTI. Not in MetaImage. */
  readonly segments?: readonly (NamedLabel & Partial<Segment>)[];
  /** Layers 1 and up, for overlapping segments (NRRD only). Without them, all segments are in layer 0. */
  readonly above?: readonly LabelMap[];
  /** `writeVolume` gzips with run-length coding only: twice as fast for probabilities, and as small. */
  readonly runsOnly?: boolean;
}

/** The options of `encodeVolume`. */
export interface EncodeOptions extends WriteOptions {
  /** Default `nifti`. */
  readonly format?: 'nifti' | 'nrrd' | 'metaimage';
  /** Whether NIfTI and NRRD use gzip. Default true. */
  readonly compress?: boolean;
}

/** A file is `plain` followed by one gzip member of `zipped`, if that holds anything. */
export interface FileParts {
  readonly plain: Uint8Array[];
  readonly zipped: Uint8Array[];
}

/** The validated segments, without label 0: no format names the background. */
function checkedSegments({ segments = [], above = [] }: WriteOptions): Segment[] {
  checkList(segments, 'segments');
  if (
    !segments.every((one) => Number.isInteger(one?.label) && one.label >= 0 && typeof one.name === 'string')
  )
    throw new TomokitError(
      'bad-argument',
      'each of the segments has a name, and a whole number as its label',
    );
  return segments.flatMap(({ name, label, layer = 0 }) =>
    label > 0 ? { name, label, layer: above.length && layer } : [],
  );
}

/** Interleaves the layers voxel by voxel, in the widest of their types. */
function interleaved(layers: readonly (Volume | LabelMap)[]): VoxelArray {
  const { data: widest } = layers.reduce((a, b) => (b.data.byteLength > a.data.byteLength ? b : a));
  assertWithinLimits(layers[0].size, widest.BYTES_PER_ELEMENT * layers.length);
  const all = storedValues(new ArrayBuffer(widest.byteLength * layers.length), dataTypeOfArray(widest));
  for (const [index, layer] of layers.entries()) {
    assertSameGrid(layers[0], layer);
    for (let i = 0; i < widest.length; i++) all[i * layers.length + index] = layer.data[i];
  }
  return all;
}

/** A file's header and voxels. The last part is a view of the voxels; `dataFile` names a detached file. */
export function fileParts(volume: Volume | LabelMap, options: EncodeOptions, dataFile?: string): FileParts {
  const { format = 'nifti', compress = true, above = [] } = options;
  const segments = checkedSegments(options);
  checkVolume(volume, 'the volume');
  if (!['nifti', 'nrrd', 'metaimage'].includes(format))
    throw new TomokitError('bad-argument', `the format is nifti, nrrd or metaimage, not ${format}`);
  if (above.length > 0 && format !== 'nrrd')
    throw new TomokitError('bad-argument', 'only NRRD holds several layers');
  const { data, size } = above.length > 0 ? { ...volume, data: interleaved([volume, ...above]) } : volume;
  const type = dataTypeOfArray(data);
  assertWithinLimits(size, data.BYTES_PER_ELEMENT);
  const voxels = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (format === 'nifti') {
    const parts = [...niftiHeader(volume, type, segments), voxels];
    return compress ? { plain: [], zipped: parts } : { plain: parts, zipped: [] };
  }
  const storage = [`encoding: ${compress ? 'gzip' : 'raw'}`, ...(dataFile ? [`data file: ${dataFile}`] : [])];
  const header = new TextEncoder().encode(
    format === 'nrrd'
      ? nrrdHeader(volume, type, segments, storage, above.length + 1)
      : metaImageHeader(volume, type, dataFile),
  );
  return format === 'nrrd' && compress
    ? { plain: [header], zipped: [voxels] }
    : { plain: [header, voxels], zipped: [] };
}

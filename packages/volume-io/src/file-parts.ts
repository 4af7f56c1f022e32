import { type LabelMap, type TaskOptions, type Volume, TomokitError } from '@tomokit/volume';
import { checkList, checkVolume } from '@tomokit/volume/internal';
import { dataTypeOfArray } from './data-types.js';
import type { NamedLabel } from './header.js';
import { assertWithinLimits } from './limits.js';
import { metaImageHeader } from './metaimage/write.js';
import { niftiHeader } from './nifti/write.js';
import { nrrdHeader } from './nrrd/write.js';

/** The options of every writer of a volume. */
export interface WriteOptions extends TaskOptions {
  /** The labels' names. NRRD holds them as 3D Slicer does, NIfTI as TotalSegmentator does, and MetaImage not at all. */
  readonly segments?: readonly NamedLabel[];
}

/** The format of a file in memory. */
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

/** Without the background, which no format names. */
function checkedSegments({ segments = [] }: WriteOptions): NamedLabel[] {
  checkList(segments, 'segments');
  if (
    !segments.every((one) => Number.isInteger(one?.label) && one.label >= 0 && typeof one.name === 'string')
  )
    throw new TomokitError(
      'bad-argument',
      'each of the segments has a name, and a whole number as its label',
    );
  return segments.filter(({ label }) => label > 0);
}

/** The last part is a view of the voxels. With `dataFile`, the header names that file as their place. */
export function fileParts(volume: Volume | LabelMap, options: EncodeOptions, dataFile?: string): FileParts {
  const { format = 'nifti', compress = true } = options;
  const segments = checkedSegments(options);
  checkVolume(volume, 'the volume');
  if (!['nifti', 'nrrd', 'metaimage'].includes(format))
    throw new TomokitError('bad-argument', `the format is nifti, nrrd or metaimage, not ${format}`);
  const { data, size } = volume;
  const type = dataTypeOfArray(data);
  assertWithinLimits(size, data.BYTES_PER_ELEMENT);
  const voxels = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (format === 'nifti') {
    const parts = [...niftiHeader(volume, type, segments), voxels];
    return compress ? { plain: [], zipped: parts } : { plain: parts, zipped: [] };
  }
  const storage = [`encoding: ${compress ? 'gzip' : 'raw'}`, ...(dataFile ? [`data file: ${dataFile}`] : [])];
  const header = new TextEncoder().encode(
    format === 'nrrd' ? nrrdHeader(volume, type, segments, storage) : metaImageHeader(volume, type, dataFile),
  );
  return format === 'nrrd' && compress
    ? { plain: [header], zipped: [voxels] }
    : { plain: [header, voxels], zipped: [] };
}

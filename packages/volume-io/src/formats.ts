import { TomokitError } from '@tomokit/volume';
import type { Header, PartOptions } from './header.js';
import { assertWithinLimits } from './limits.js';
import { headerBytes, shortHeaderError } from './nifti/fields.js';
import type { GeometryOptions } from './nifti/geometry.js';
import { pairedNames, readNiftiHeader } from './nifti/header.js';
import { type Source, gzipIfSo, peek, quoted } from './source.js';

const niftiSignature = /^(.{344}n[+i]1|.{4}n[+i]2|\\.\0\0|\0\0.\\)/s;
const metaImageSignature = /^(ObjectType|NDims|DimSize|ElementType) *[=:]/m;

/* eslint-disable no-control-regex -- signatures are bytes */
const otherFormats: [signature: RegExp, message: string][] = [
  [/^.{128}DICM/s, 'a DICOM file; unpack it, or pass its series to decodeDicom of @tomokit/volume-io/dicom'],
  [/^PK|^7z\xbc|^Rar!|^.{257}ustar/s, 'an archive; unpack it first'],
  [/^(BZh|\xfd7zXZ|\(\xb5\/\xfd)/, 'compressed with bzip2, xz or zstd; unpack it first'],
  [/^\x1f\x8b/, 'compressed with gzip twice; unpack it once'],
  [/^\0\x05\x16\x07/, "macOS's record of a file, not the file; name the one without ._ at its start"],
  [/^(\x89HDF|CDF[\x01\x02]|\x93NUMPY|MATLAB )/, 'a MINC, HDF5, NumPy or MATLAB file; save it as NIfTI'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer, not the scan itself; run git lfs pull'],
  [/^(\.\.\/)*\/?(\.git\/)?annex\/objects\//, 'a git-annex pointer, not the scan itself; run datalad get'],
  [/^\s*<(!doctype html|html)/i, 'a web page, not a scan; download it again'],
  [/^(\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*)/, 'a picture, not a volume'],
  [/^NRRD|^ObjectType/, 'a gzip of a whole NRRD or MetaImage file; unpack it first'],
];
/* eslint-enable no-control-regex */

async function headerOf(source: Source, options: GeometryOptions & PartOptions): Promise<Header> {
  const compression = await gzipIfSo(source);
  const start = await peek(source, 0, compression, headerBytes[2]);
  const text = String.fromCharCode(...start);
  if (text === '') throw new TomokitError('bad-input', 'the file is empty');
  if (!compression && /^(\xef\xbb\xbf)?NRRD/.test(text))
    return (await import('./nrrd/header.js')).readNrrdHeader(source, options);
  if (!compression && metaImageSignature.test(text.replace(/^\xef\xbb\xbf|\0.*/gs, '')))
    return (await import('./metaimage/header.js')).readMetaImageHeader(source, options);
  if (niftiSignature.test(text)) return readNiftiHeader(source, start, options);
  const other = otherFormats.find(([signature]) => signature.test(text))?.[1];
  if (!other && start.length < headerBytes[1] && /\.nii(\.gz)?$/i.test(source.name)) throw shortHeaderError();
  const unknown = /\.z?raw(\.gz)?$/i.test(source.name)
    ? 'raw voxels without a header; name the .mhd or .nhdr that goes with them'
    : /\.(mg[hz]|par|rec)$/i.test(source.name)
      ? 'a FreeSurfer or PAR/REC file; save it as NIfTI'
      : 'not a NIfTI, NRRD, MetaImage or DICOM file, or its start is damaged';
  throw new TomokitError('unsupported', `this is ${other ?? unknown}`);
}

/** The file with the header: the `.hdr` beside an `.img`, which has no signature, or else the file itself. */
export async function headerFile(source: Source): Promise<Source> {
  if (!/\.img(\.gz)?$/i.test(source.name)) return source;
  const names = pairedNames(source, 'hdr');
  for (const name of names) {
    const header = await source.beside(name);
    if (header) return header;
  }
  throw new TomokitError(
    'bad-input',
    `its header, ${quoted(names[0])}, is missing; keep the two in one folder`,
  );
}

/** Reads the header of any format but DICOM, going by the content. */
export async function readHeader(source: Source, options: GeometryOptions & PartOptions): Promise<Header> {
  const header = await headerOf(source, options);
  const { grid, type, layers = 1, part } = header;
  assertWithinLimits(grid.size, type.Array.BYTES_PER_ELEMENT * layers * (part?.count ?? 1));
  return header;
}

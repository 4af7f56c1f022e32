import { TomokitError } from '@tomokit/volume';
import { type DataType, dataTypes } from '../data-types.js';
import { type Header, type PartOptions, damagedHeader, notScalar, partOf } from '../header.js';
import { mostHeaderBytes, mostSkippedBytes } from '../limits.js';
import { type Source, dataFile, fileName, gzipIfSo, peek } from '../source.js';
import { type NiftiFields, headerBytes, parseFields } from './fields.js';
import { type GeometryOptions, geometryOf } from './geometry.js';
import { readLabelTable } from './label-table.js';

const otherTypes: Record<number, string> = {
  32: 'complex numbers',
  128: 'RGB colours',
  1792: 'complex numbers',
  2304: 'RGBA colours',
};

function typeOf({ datatypeCode: code }: NiftiFields['fields']): DataType {
  const type = dataTypes.find(({ nifti }) => nifti === code);
  if (!type) throw notScalar(otherTypes[code] ?? `of data type ${code}`);
  return type;
}

/** As in nibabel, a slope of 0 or NaN means that the values are not scaled at all. */
function scalingOf({ scl_slope: slope, scl_inter: intercept }: NiftiFields['fields']): [number, number] {
  if (slope === 0 || !Number.isFinite(slope)) return [1, 0];
  if (!Number.isFinite(intercept)) throw damagedHeader(`its intensity intercept is ${intercept}`);
  return [slope, intercept];
}

/** The names that the other file of a pair may have. */
export function pairedNames({ name }: Source, extension: string): string[] {
  const stem = fileName(name).replace(/\.(hdr|img)(\.gz)?$/i, '');
  const endings = /\.gz$/i.test(name)
    ? [`.${extension}.gz`, `.${extension}`]
    : [`.${extension}`, `.${extension}.gz`];
  return [...endings, ...endings.map((ending) => ending.toUpperCase())].map((ending) => stem + ending);
}

/** The header extensions' bytes, up to `end`. Empty unless the 4-byte flag before them is set. */
async function extensionsOf(source: Source, version: 1 | 2, end: number): Promise<Uint8Array> {
  const first = headerBytes[version] + 4;
  if (end <= first) return new Uint8Array();
  const bytes = await peek(source, 0, await gzipIfSo(source), Math.min(end, mostHeaderBytes));
  return bytes.subarray(bytes[first - 4] ? first : bytes.length);
}

/** `start` is the file's first bytes, inflated. Without NIfTI's mark in them, they are taken as Analyze. */
export async function readNiftiHeader(
  source: Source,
  start: Uint8Array,
  options: GeometryOptions & PartOptions,
): Promise<Header> {
  const mark = /^.{344}(n[+i]1)|^.{4}(n[+i]2)/s.exec(String.fromCharCode(...start));
  const version = mark?.[2] ? 2 : 1;
  const parsed = parseFields(start, version, !mark);
  const { fields } = parsed;
  const type = typeOf(fields);
  const part = partOf(parsed.lengths, [3, 4, 5, 6], options);
  const isSingleFile = mark?.[version][1] === '+';
  const least = isSingleFile ? headerBytes[version] : 0;
  const skip = isSingleFile && fields.vox_offset === 0 ? least + 4 : Math.floor(fields.vox_offset);
  if (!(skip >= least && skip <= mostSkippedBytes)) {
    throw damagedHeader(`it puts the voxels at byte ${fields.vox_offset}`);
  }
  const [slope, intercept] = scalingOf(fields);
  const geometry = geometryOf(parsed, options);
  const data = isSingleFile ? source : await dataFile(source, ...pairedNames(source, 'img'));
  if (!mark && source.name && (await source.beside(pairedNames(source, 'mat')[0]))) {
    throw new TomokitError(
      'unsupported',
      "this Analyze image has its geometry in SPM's .mat file, which is not read; save it as NIfTI",
    );
  }
  const extensions = await extensionsOf(source, version, isSingleFile ? skip : mark ? Infinity : 0);
  const { segments, findings } = readLabelTable(extensions, fields.littleEndian);
  // Raw voxels could start with gzip's signature by chance.
  const isPlain = /\.img$/i.test(data.name);
  return {
    format: mark ? `NIfTI-${version}` : 'Analyze',
    ...geometry,
    findings: [...geometry.findings, ...findings],
    segments,
    part,
    type,
    slope,
    intercept,
    storage: {
      source: data,
      start: 0,
      compression: isPlain ? undefined : await gzipIfSo(data),
      skip,
      coding: fields.littleEndian ? 'little-endian' : 'big-endian',
    },
  };
}

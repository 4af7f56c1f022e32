import { TomokitError, perAxis } from '@tomokit/volume';
import { type DataType, dataTypes } from '../data-types.js';
import {
  type Header,
  type PartOptions,
  type Storage,
  damagedHeader,
  notOneVolume,
  notScalar,
  partOf,
} from '../header.js';
import { mostSkippedBytes } from '../limits.js';
import { type Source, quoted } from '../source.js';
import { Fields, namedDataFile, readLines } from '../text-header.js';
import { directionsOf, nrrdGeometry } from './geometry.js';
import { readSegments } from './segments.js';

const mostLayers = 1024;

const encodings = new Map<string, Storage['compression'] | 'text'>([
  ['raw', undefined],
  ['gzip', 'gzip'],
  ['gz', 'gzip'],
  ['bzip2', 'bzip2'],
  ['bz2', 'bzip2'],
  ['ascii', 'text'],
  ['text', 'text'],
  ['txt', 'text'],
]);

function typeOf(stated: string): DataType {
  // C's many spellings, as in "unsigned short int" and "int16_t".
  const name = stated
    .toLowerCase()
    .replace('unsigned', 'u')
    .replace(/signed|_t$|(?<=short|long) int$| /g, '');
  const type = dataTypes.find(({ nrrd }) => nrrd.some((known) => known === name));
  if (!type) throw notScalar(`of the type ${quoted(stated)}`);
  return type;
}

async function storageOf(header: Source, end: number, fields: Fields, type: DataType): Promise<Storage> {
  const stated = fields.required('encoding').toLowerCase();
  if (!encodings.has(stated)) {
    throw new TomokitError(
      'unsupported',
      `the encoding ${quoted(stated)} is not read; save it as gzip or raw`,
    );
  }
  const encoding = encodings.get(stated);
  const name = fields.text('data file');
  const source = name ? await namedDataFile(header, name) : header;
  const lineSkip = fields.optionalWholeNumber('line skip', 0);
  let start = name ? 0 : end;
  if (lineSkip) start = (await readLines(source, start, (_, count) => count === lineSkip)).end;
  const skip = fields.optionalWholeNumber('byte skip', encoding === 'text' ? 0 : -1, mostSkippedBytes) ?? 0;
  if (encoding === 'text') return { source, start, skip, coding: 'text' };
  const endian = type.Array.BYTES_PER_ELEMENT > 1 ? fields.required('endian').toLowerCase() : 'little';
  if (endian !== 'little' && endian !== 'big') throw damagedHeader(`its "endian" is ${quoted(endian)}`);
  return { source, start, skip, compression: encoding, coding: `${endian}-endian` };
}

/** The three spatial axes. A further axis may index volumes, or a segmentation's layers. */
function spatialAxes(fields: Fields, sizes: number[], hasLayers: boolean): number[] {
  const kinds = fields.text('kinds')?.toLowerCase().split(/\s+/) ?? [];
  const directions = directionsOf(fields, sizes.length);
  const axes = [...sizes.keys()];
  const spatial = axes
    .filter((axis) =>
      directions ? directions[axis] : /^(domain|space|none|\?+)$/.test(kinds[axis] ?? 'none'),
    )
    .slice(0, 3);
  const extra = axes.find((axis) => !spatial.includes(axis) && sizes[axis] > 1 && !(hasLayers && axis === 0));
  if (extra !== undefined && /color|vector|complex|matrix/.test(kinds[extra]))
    throw notScalar(`colours or vectors (${sizes.join('×')}, of the kind ${quoted(kinds[extra])})`);
  if (extra !== undefined && sizes.length === 3)
    throw notScalar(`lists of ${sizes[extra]} values in a 2D image (${sizes.join('×')})`);
  if (spatial.length < 3) throw notOneVolume(spatial.map((axis) => sizes[axis]));
  return spatial;
}

export async function readNrrdHeader(source: Source, options: PartOptions): Promise<Header> {
  const { lines, end } = await readLines(source, 0, (line) => line === '');
  const content = lines.filter((line) => !line.startsWith('#'));
  const isPair = (line: string): boolean => /^[^:]*:=/.test(line);
  const fields = new Fields(
    content.filter((line) => !isPair(line)),
    /:/,
  );
  const [rank] = fields.wholeNumbers('dimension', 1, 1, 16);
  const sizes = fields.wholeNumbers('sizes', rank, 1);
  const type = typeOf(fields.required('type'));
  const pairs = new Fields(content.filter(isPair), /:=/);
  const hasSegments = pairs.names().some((name) => name.startsWith('segment0_'));
  const axes = spatialAxes(fields, sizes, hasSegments);
  const layers = hasSegments && axes[0] > 0 ? sizes[0] : 1;
  const others = [...sizes.keys()].filter((axis) => !axes.includes(axis) && !(hasSegments && axis === 0));
  if (layers > mostLayers)
    throw new TomokitError('too-large', `${layers} layers are past the limit of ${mostLayers}`);
  const size = perAxis((axis) => sizes[axes[axis]]);
  return {
    format: 'NRRD',
    ...nrrdGeometry(fields, size, axes, rank),
    type,
    slope: 1,
    intercept: 0,
    layers,
    part: partOf(sizes, others, options),
    segments: readSegments(pairs, layers),
    storage: await storageOf(source, end, fields, type),
  };
}

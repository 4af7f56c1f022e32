import { TomokitError, type Vec3, axisCodes, perAxis } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { type DataType, dataTypes } from '../data-types.js';
import { gridFindings, gridOfAxes, noSpacing, unitFindings, unitMmNamed } from '../geometry.js';
import {
  type Description,
  type Header,
  type PartOptions,
  type Storage,
  damagedHeader,
  notOneVolume,
  notScalar,
  partOf,
} from '../header.js';
import { mostSkippedBytes } from '../limits.js';
import { type Source, damagedCompressionError, gzipIfSo, quoted } from '../source.js';
import { Fields, namedDataFile, readLines } from '../text-header.js';

function typeOf(fields: Fields): DataType {
  const channels = fields.optionalWholeNumber('ElementNumberOfChannels', 1) ?? 1;
  if (channels > 1) throw notScalar(`colours or vectors of ${channels} values`);
  const stated = fields.required('ElementType');
  const type = dataTypes.find(({ meta }) => meta.some((name) => `MET_${name}` === stated.toUpperCase()));
  if (!type) throw notScalar(`of the type ${quoted(stated)}`);
  return type;
}

/** As in ITK, the space is LPS whatever AnatomicalOrientation says. */
function geometryOf(fields: Fields, sizes: number[]): Pick<Description, 'grid' | 'placedBy' | 'findings'> {
  const rank = sizes.length;
  const firstOf = (names: string[], count: number): number[] | undefined =>
    names.map((name) => fields.numbers(name, count)).find(Boolean);
  const matrix = firstOf(['TransformMatrix', 'Rotation', 'Orientation'], rank * rank);
  const spacing = firstOf(['ElementSpacing', 'ElementSize'], rank);
  const origin = firstOf(['Origin', 'Offset', 'Position'], rank);
  const unit = fields.text('DistanceUnits') ?? '';
  const unitMm = unitMmNamed(unit);
  if (!unitMm) throw damagedHeader(`its "DistanceUnits" is ${quoted(unit)}`);
  const stepOf = (axis: number): Vec3 =>
    perAxis((row) => (matrix?.[rank * axis + row] ?? +(row === axis)) * (spacing?.[axis] ?? 1) * unitMm);
  const axes = { steps: [0, 1, 2].map(stepOf), origin: perAxis((row) => (origin?.[row] ?? 0) * unitMm) };
  const grid = gridOfAxes(
    perAxis((axis) => sizes[axis]),
    axes,
    'LPS',
  );
  const placedBy = matrix ? 'directions' : 'spacing';
  const findings = [
    ...gridFindings(grid, placedBy),
    ...unitFindings(unitMm),
    ...(spacing ? [] : [noSpacing]),
  ];
  // ITK names the side that an axis comes from, and others the side that it goes to.
  const named = fields.text('AnatomicalOrientation')?.toUpperCase() ?? '';
  if (matrix && axisCodes(grid.affine) === 'LPS' && /^(?!RAI|LPS)[RLAPIS]{3}$/.test(named)) {
    const message = `the header's AnatomicalOrientation is ${named}, which its TransformMatrix contradicts; the matrix is used, as in ITK, so left and right may be swapped`;
    findings.push(warning('orientations-differ', message));
  }
  return { grid, placedBy, findings };
}

function scalingOf(fields: Fields): Pick<Description, 'slope' | 'intercept'> {
  const [slope, intercept] = ['Slope', 'Offset'].map(
    (name) => fields.numbers(`ElementToIntensityFunction${name}`, 1)?.[0],
  );
  if (!Number.isFinite((slope ?? 1) + (intercept ?? 0)))
    throw damagedHeader('its intensity function is not finite');
  return { slope: slope || 1, intercept: intercept ?? 0 };
}

async function storageOf(header: Source, end: number, fields: Fields): Promise<Storage> {
  const says = (name: string, pattern = /^[t1]/i): boolean => pattern.test(fields.text(name) ?? '');
  const name = fields.required('ElementDataFile');
  const isLocal = name.toUpperCase() === 'LOCAL';
  const source = isLocal ? header : await namedDataFile(header, name);
  const headerSize = fields.optionalWholeNumber('HeaderSize', -1, mostSkippedBytes) ?? 0;
  const start = headerSize > 0 ? headerSize : isLocal ? end : 0;
  if (says('BinaryData', /^[f0]/i)) return { source, start, skip: 0, coding: 'text' };
  const coding =
    says('BinaryDataByteOrderMSB') || says('ElementByteOrderMSB') ? 'big-endian' : 'little-endian';
  if (!says('CompressedData')) return { source, start, skip: Math.min(headerSize, 0), coding };
  if (start + (fields.optionalWholeNumber('CompressedDataSize', 0) ?? 0) > source.length)
    throw damagedCompressionError(undefined);
  return { source, start, skip: 0, coding, compression: (await gzipIfSo(source, start)) ?? 'deflate' };
}

export async function readMetaImageHeader(source: Source, options: PartOptions): Promise<Header> {
  const { lines, end } = await readLines(source, 0, (line) => /^ElementDataFile/i.test(line));
  const fields = new Fields(lines, /[=:]/);
  const kind = fields.text('ObjectType') ?? 'Image';
  if (kind.toLowerCase() !== 'image')
    throw new TomokitError(
      'unsupported',
      `this is a MetaIO object of the type ${quoted(kind)}, not an image`,
    );
  const sizes = fields.wholeNumbers('DimSize', fields.wholeNumbers('NDims', 1, 1, 10)[0], 1);
  if (sizes.length < 3) throw notOneVolume(sizes);
  return {
    format: 'MetaImage',
    ...geometryOf(fields, sizes),
    type: typeOf(fields),
    ...scalingOf(fields),
    part: partOf(sizes, [...sizes.keys()].slice(3), options),
    storage: await storageOf(source, end, fields),
  };
}

import type { Grid } from '@tomokit/volume';
import type { DataType } from '../data-types.js';
import { directionsOfGrid } from '../geometry.js';

export function metaImageHeader(grid: Grid, type: DataType, dataFile = 'LOCAL'): string {
  const { directions, spacing, origin } = directionsOfGrid(grid, 'LPS');
  return [
    'ObjectType = Image',
    'NDims = 3',
    'BinaryData = True',
    'BinaryDataByteOrderMSB = False',
    'CompressedData = False',
    `TransformMatrix = ${directions.flat().join(' ')}`,
    `Offset = ${origin.join(' ')}`,
    `ElementSpacing = ${spacing.join(' ')}`,
    `DimSize = ${grid.size.join(' ')}`,
    `ElementType = MET_${type.meta[0]}`,
    `ElementDataFile = ${dataFile}\n`,
  ].join('\n');
}

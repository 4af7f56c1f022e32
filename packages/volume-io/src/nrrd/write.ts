import type { Grid } from '@tomokit/volume';
import type { DataType } from '../data-types.js';
import { axesOfGrid } from '../geometry.js';
import type { NamedLabel } from '../header.js';
import { colourOf } from '../label-colours.js';

function segmentLines({ name, label }: NamedLabel, number: number, { size }: Grid): string[] {
  return [
    `ID:=Segment_${label}`,
    `Name:=${name.replaceAll('\\', '\\\\').replace(/\p{Cc}/gu, ' ')}`,
    `LabelValue:=${label}`,
    'Layer:=0',
    `Color:=${colourOf(label).join(' ')}`,
    `Extent:=${size.map((length) => `0 ${length - 1}`).join(' ')}`,
  ].map((line) => `Segment${number}_${line}`);
}

/** `last` are the lines that say how the voxels are stored. */
export function nrrdHeader(
  grid: Grid,
  type: DataType,
  segments: readonly NamedLabel[],
  last: string[],
): string {
  const { steps, origin } = axesOfGrid(grid, 'LPS');
  return [
    'NRRD0004',
    `type: ${type.nrrd[0]}`,
    'dimension: 3',
    'space: left-posterior-superior',
    `sizes: ${grid.size.join(' ')}`,
    `space directions: ${steps.map((step) => `(${step.join()})`).join(' ')}`,
    `space origin: (${origin.join()})`,
    'kinds: domain domain domain',
    'endian: little',
    ...segments.flatMap((segment, number) => segmentLines(segment, number, grid)),
    ...last,
    '\n',
  ].join('\n');
}

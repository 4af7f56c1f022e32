import type { WorldPoint } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import { markupsSchema, measuredNote } from './markups.js';
import { roundedMm } from './numbers.js';

/** A measurement's name and its end points. */
export interface NamedLine {
  readonly name: string;
  readonly ends: readonly [WorldPoint, WorldPoint];
}

/** Writes 3D Slicer lines (`.mrk.json`, LPS), marked as measurements so none is read as an aneurysm. */
export function formatLinesMarkups(lines: readonly NamedLine[]): string {
  checkList(lines, 'the lines');
  const markups = lines.map(({ name, ends }) => ({
    type: 'Line',
    name,
    coordinateSystem: 'LPS',
    locked: true,
    controlPoints: ends.map(([x, y, z], i) => ({
      id: `${i + 1}`,
      label: `${name}-${i + 1}`,
      description: measuredNote,
      position: [-x, -y, z].map(roundedMm),
      positionStatus: 'defined',
    })),
  }));
  return `${JSON.stringify({ '@schema': markupsSchema, markups }, null, 2)}\n`;
}

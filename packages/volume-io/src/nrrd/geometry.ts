import { type Vec3, perAxis } from '@tomokit/volume';
import {
  type Axes,
  gridFindings,
  gridOfAxes,
  noSpacing,
  type spaceSigns,
  times,
  unitFindings,
  unitMmNamed,
} from '../geometry.js';
import { type Description, damagedHeader } from '../header.js';
import { quoted } from '../source.js';
import { type Fields, numbersOf } from '../text-header.js';

const spaces: [RegExp, keyof typeof spaceSigns][] = [
  [/^(ras|right.?anterior.?superior)/i, 'RAS'],
  [/^(las|left.?anterior.?superior)/i, 'LAS'],
  [/^(lps|left.?posterior.?superior)/i, 'LPS'],
];

function vectorOf(fields: Fields, name: string, text: string): Vec3 {
  const stated = fields.optionalWholeNumber('space dimension', 1, 8);
  const numbers = numbersOf(text, name, stated ?? (/(time|st)$/i.test(fields.text('space') ?? '') ? 4 : 3));
  return perAxis((row) => numbers[row] ?? 0);
}

/** Each axis's step, or undefined for an axis that does not run through space. */
export function directionsOf(fields: Fields, rank: number): (Vec3 | undefined)[] | undefined {
  const name = 'space directions';
  const entries = fields.text(name)?.match(/\([^()]*\)|[^\s()]+/g);
  if (entries && entries.length !== rank)
    throw damagedHeader(`it has ${rank} axes and ${entries.length} ${name}`);
  return entries?.map((entry) => (entry === 'none' ? undefined : vectorOf(fields, name, entry)));
}

/** As in ITK, a file without directions lies along the LPS axes. It may state its spacing, its extent or neither. */
function alignedAxes(
  fields: Fields,
  size: Vec3,
  axes: number[],
  rank: number,
): Axes & { isAssumed: boolean } {
  const stated = (name: string): Vec3 => perAxis((at) => fields.numbers(name, rank)?.[axes[at]] ?? NaN);
  const [spacings, starts, ends] = ['spacings', 'axis mins', 'axis maxs'].map(stated);
  const centrings = (fields.text('centers') ?? fields.text('centerings'))?.split(/\s+/) ?? [];
  const margin = perAxis((at) => (centrings[axes[at]] === 'node' ? 0 : 0.5));
  const known = perAxis((at) =>
    Number.isNaN(spacings[at]) ? (ends[at] - starts[at]) / (size[at] - 1 + 2 * margin[at]) : spacings[at],
  );
  const spacing = known.map((mm) => (Number.isNaN(mm) ? 1 : mm));
  return {
    steps: spacing.map((mm, at) => perAxis((row) => (row === at ? mm : 0))),
    origin: perAxis((at) => starts[at] + margin[at] * spacing[at] || 0),
    isAssumed: known.some(Number.isNaN),
  };
}

function unitMmOf(fields: Fields, name: string, axes: number[]): number {
  const stated =
    fields
      .text(name)
      ?.toLowerCase()
      .match(/"[^"]*"|\S+/g) ?? [];
  const units = axes.map((axis) => stated[axis]?.replaceAll('"', '') ?? '');
  const lengths = new Set(units.map(unitMmNamed));
  const [unitMm] = lengths;
  if (!unitMm || lengths.size > 1) throw damagedHeader(`its "${name}" are ${quoted(units.join(' '))}`);
  return unitMm;
}

export function nrrdGeometry(
  fields: Fields,
  size: Vec3,
  axes: number[],
  rank: number,
): Pick<Description, 'grid' | 'placedBy' | 'findings'> {
  const directions = directionsOf(fields, rank);
  const stated = directions
    ? { steps: axes.map((axis) => directions[axis]!), origin: [0, 0, 0] as const, isAssumed: false }
    : alignedAxes(fields, size, axes, rank);
  const originText = fields.text('space origin');
  const origin = originText ? vectorOf(fields, 'space origin', originText) : stated.origin;
  const unitMm = directions
    ? unitMmOf(fields, 'space units', [...axes.keys()])
    : unitMmOf(fields, 'units', axes);
  const space = spaces.find(([pattern]) => pattern.test(fields.text('space') ?? ''))?.[1];
  const inMm = {
    steps: stated.steps.map((step) => times(step, unitMm)),
    origin: times(origin, unitMm),
  };
  const grid = gridOfAxes(size, inMm, space ?? 'LPS');
  const placedBy = space && directions ? 'directions' : 'spacing';
  const findings = [
    ...gridFindings(grid, placedBy),
    ...unitFindings(unitMm),
    ...(stated.isAssumed ? [noSpacing] : []),
  ];
  return { grid, placedBy, findings };
}

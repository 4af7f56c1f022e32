import { type Vec3, perAxis } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { type Axes, gridFindings, gridOfAxes, type spaceSigns, times } from '../geometry.js';
import { type Description, damagedHeader } from '../header.js';
import { quoted } from '../source.js';
import { type Fields, numbersOf } from '../text-header.js';

const spaces: [RegExp, keyof typeof spaceSigns][] = [
  [/^(ras|right.?anterior.?superior)/i, 'RAS'],
  [/^(las|left.?anterior.?superior)/i, 'LAS'],
  [/^(lps|left.?posterior.?superior)/i, 'LPS'],
];

const unitsMm: [RegExp, number][] = [
  [/^(mm|millimet(er|re)s?|\?*)$/, 1],
  [/^(cm|centimet(er|re)s?)$/, 10],
  [/^(m|met(er|re)s?)$/, 1000],
  [/^([uµμ]m|microns?|micromet(er|re)s?)$/, 0.001],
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

/** As in ITK, a file with spacings alone lies along the LPS axes. */
function alignedAxes(fields: Fields, axes: number[], rank: number): Axes {
  const spacings = fields.numbers('spacings', rank) ?? [];
  const starts = fields.numbers('axis mins', rank) ?? [];
  const centrings = (fields.text('centers') ?? fields.text('centerings'))?.split(/\s+/) ?? [];
  const spacing = axes.map((axis) => (Number.isNaN(spacings[axis] ?? NaN) ? 1 : spacings[axis]));
  return {
    steps: spacing.map((mm, at) => perAxis((row) => (row === at ? mm : 0))),
    origin: perAxis((at) => starts[axes[at]] + (centrings[axes[at]] === 'node' ? 0 : spacing[at] / 2) || 0),
  };
}

function unitMmOf(fields: Fields, name: string, axes: number[]): number {
  const stated =
    fields
      .text(name)
      ?.toLowerCase()
      .match(/"[^"]*"|\S+/g) ?? [];
  const units = axes.map((axis) => stated[axis]?.replaceAll('"', '') ?? '');
  const lengths = new Set(units.map((unit) => unitsMm.find(([pattern]) => pattern.test(unit))?.[1]));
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
    ? {
        steps: axes.map((axis) => directions[axis]!),
        origin: fields.text('space origin')
          ? vectorOf(fields, 'space origin', fields.required('space origin'))
          : ([0, 0, 0] as const),
      }
    : alignedAxes(fields, axes, rank);
  const unitMm = directions
    ? unitMmOf(fields, 'space units', [...axes.keys()])
    : unitMmOf(fields, 'units', axes);
  const space = directions && spaces.find(([pattern]) => pattern.test(fields.text('space') ?? ''))?.[1];
  const inMm = {
    steps: stated.steps.map((step) => times(step, unitMm)),
    origin: times(stated.origin, unitMm),
  };
  const grid = gridOfAxes(size, inMm, space ?? 'LPS');
  const placedBy = space ? 'directions' : 'spacing';
  const findings = gridFindings(grid, placedBy);
  if (unitMm !== 1) {
    findings.push(warning('units', `the header's unit of length is ${unitMm} mm; lengths were converted`));
  }
  return { grid, placedBy, findings };
}

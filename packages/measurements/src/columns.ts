import { formatQuantity } from '@tomokit/volume/internal';
import type { SacMeasurement } from './measure-sac.js';
import type { StructureMeasurement } from './measure-structures.js';
import type { Span } from './span.js';

/** An unknown value is undefined, which gives an empty cell. */
type Cells<Value> = Record<string, Value | undefined>;

const rounded = (value: number | undefined, decimals: number): number | undefined =>
  Number.isFinite(value) ? Number(formatQuantity(value!, decimals)) : undefined;

/** A sac's measurements as a table row, with the column names of tomokit's CSV files. */
export function sacCells(sac?: SacMeasurement): Cells<number | string> {
  const found = sac?.reason === undefined ? sac : undefined;
  return {
    max_diameter_mm: rounded(found?.maxDiameter.lengthMm, 2),
    neck_mm: rounded(found?.neck.lengthMm, 2),
    height_mm: rounded(found?.height.lengthMm, 2),
    volume_mm3: rounded(found?.volumeMm3, 1),
    not_measured: sac?.reason,
  };
}

const statistics = ['mean', 'sd', 'median', 'min', 'p5', 'p25', 'p75', 'p95', 'max'] as const;

/** A structure's intensities and diameters as a table row, with the column names of tomokit's CSV files. */
export function structureCells({
  intensity,
  maxDiameter,
  maxAxialDiameter,
}: Partial<StructureMeasurement>): Cells<number> {
  // Intensities can be of any magnitude, so they are rounded to significant digits, not decimals.
  const short = (value?: number) => (Number.isFinite(value) ? Number(value!.toPrecision(7)) : undefined);
  return {
    ...Object.fromEntries(statistics.map((name) => [`intensity_${name}`, short(intensity?.[name])])),
    max_diameter_mm: rounded(maxDiameter?.lengthMm, 3),
    max_axial_diameter_mm: rounded(maxAxialDiameter?.lengthMm, 3),
  };
}

/** A sac's diameter, neck and height as lines, named `prefix` first, as in "D1 neck". None for a `NoSac`. */
export function sacLines(sac: SacMeasurement, prefix: string): (Span & { readonly name: string })[] {
  if (sac.reason !== undefined) return [];
  const spans = { diameter: sac.maxDiameter, neck: sac.neck, height: sac.height };
  return Object.entries(spans).map(([name, span]) => ({ ...span, name: `${prefix} ${name}` }));
}

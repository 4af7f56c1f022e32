// The results of @tomokit/measurements as the coded numbers of a report.
import type { WorldPoint } from '@tomokit/volume';
import { type Code, dcm, own, sct, ucum } from './codes.js';
import type { Quantity } from './regions.js';

/** A length, and where it was measured. */
export interface Line {
  readonly lengthMm: number;
  readonly ends: readonly [WorldPoint, WorldPoint];
}

/** An aneurysm's sizes, as `measureSac` returns them. */
export interface SacSizes {
  readonly maxDiameter: Line;
  readonly neck: Line;
  readonly height: Line;
  readonly volumeMm3: number;
}

/** A structure's sizes and intensity statistics, as `measureStructures` returns them. */
export interface StructureSizes {
  readonly volumeMl: number;
  readonly maxDiameter?: Line;
  readonly maxAxialDiameter?: Line;
  readonly intensity?: Readonly<Record<keyof typeof statistics, number>>;
}

const volume = sct('118565006', 'Volume');
const largest = sct('56851009', 'Maximum');
const percentile = (rank: number): Code => own(`P${rank}`, `${rank}th percentile`);
const statistics = {
  mean: sct('373098007', 'Mean'),
  sd: sct('386136009', 'Standard Deviation'),
  min: sct('255605001', 'Minimum'),
  p5: percentile(5),
  p25: percentile(25),
  median: sct('373099004', 'Median'),
  p75: percentile(75),
  p95: percentile(95),
  max: largest,
};

const length = (name: Code, line: Line | undefined, derivation?: Code): Quantity[] =>
  line ? [{ name, derivation, value: line.lengthMm, unit: ucum('mm', 'millimeter'), ends: line.ends }] : [];
const diameter = (line?: Line): Quantity[] => length(sct('81827009', 'Diameter'), line, largest);

/** An aneurysm's largest diameter, neck width, height and volume, as quantities for a report. */
export function sacQuantities({ maxDiameter, neck, height, volumeMm3 }: SacSizes): Quantity[] {
  return [
    ...diameter(maxDiameter),
    ...length(own('NECK', 'Aneurysm neck width'), neck),
    ...length(dcm('121207', 'Height'), height),
    { name: volume, value: volumeMm3, unit: ucum('mm3', 'cubic millimeter') },
  ];
}

/** A structure's volume, diameters and intensities, for a report. For `modality` CT, the unit is HU. */
export function structureQuantities(sizes: StructureSizes, modality: string): Quantity[] {
  const [name, unit] =
    modality === 'CT'
      ? [dcm('112031', 'Attenuation Coefficient'), ucum("[hnsf'U]", 'Hounsfield unit')]
      : [
          modality === 'MR' ? dcm('110852', 'MR signal intensity') : own('VALUE', 'Voxel value'),
          ucum('1', 'no units'),
        ];
  const { volumeMl, maxDiameter, maxAxialDiameter, intensity } = sizes;
  return [
    { name: volume, value: volumeMl, unit: ucum('ml', 'milliliter') },
    ...diameter(maxDiameter),
    ...length(own('AXIAL', 'Largest axial diameter'), maxAxialDiameter),
    ...Object.entries(statistics).flatMap(([key, derivation]) =>
      intensity ? { name, derivation, unit, value: intensity[key as keyof typeof statistics] } : [],
    ),
  ];
}

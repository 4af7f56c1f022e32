import { type LabelMap, type Volume, affineDeterminant, assertSameGrid } from '@tomokit/volume';
import { checkLabelMap, checkVolume, forEachRun } from '@tomokit/volume/internal';
import { diametersOf } from './diameters.js';
import { type IntensityStatistics, intensityReader } from './intensity.js';
import type { Span } from './span.js';

/** All the voxels of one label, whether or not they touch. */
export interface StructureMeasurement {
  readonly label: number;
  readonly voxels: number;
  readonly volumeMl: number;
  readonly intensity: IntensityStatistics;
  /** In any direction, between voxel centres: ITK's Feret diameter. */
  readonly maxDiameter: Span;
  /** The same within one slice, across the array axis that is nearest to head-foot. */
  readonly maxAxialDiameter: Span;
}

/** Measures each label that occurs, in rising order. The scan and the labels must share a grid. */
export function measureStructures(scan: Volume, labels: LabelMap): StructureMeasurement[] {
  checkVolume(scan, 'the scan');
  checkLabelMap(labels, 'the labels');
  assertSameGrid(scan, labels);
  const [nx, ny] = labels.size;
  const found = new Map<number, { runs: number[]; voxels: number }>();
  forEachRun(labels, ({ label, x, y, z, length }) => {
    let own = found.get(label);
    if (!own) found.set(label, (own = { runs: [], voxels: 0 }));
    own.runs.push((z * ny + y) * nx + x, length);
    own.voxels += length;
  });
  const voxelMm3 = Math.abs(affineDeterminant(labels.affine));
  const intensityOf = intensityReader(scan.data);
  return [...found]
    .sort(([a], [b]) => a - b)
    .map(([label, { runs, voxels }]) => ({
      label,
      voxels,
      volumeMl: (voxels * voxelMm3) / 1000,
      intensity: intensityOf(runs, voxels),
      ...diametersOf(labels, runs),
    }));
}

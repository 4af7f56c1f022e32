import { type LabelMap, type Volume, affineDeterminant, assertSameGrid } from '@tomokit/volume';
import { checkLabelMap, checkVolume, forEachRun } from '@tomokit/volume/internal';
import { SliceHull, axialAxis, diametersOf } from './diameters.js';
import { Intensities, type IntensityStatistics } from './intensity.js';
import type { Span } from './span.js';

/** The measurements of one label, over all of its voxels, whether or not they are connected. */
export interface StructureMeasurement {
  readonly label: number;
  readonly voxels: number;
  readonly volumeMl: number;
  readonly intensity: IntensityStatistics;
  /** The largest distance between two voxel centres: ITK's Feret diameter. */
  readonly maxDiameter: Span;
  /** The largest such distance within one axial slice, across the array axis that is nearest to head-foot. */
  readonly maxAxialDiameter: Span;
}

interface Tally {
  readonly label: number;
  voxels: number;
  readonly hulls: SliceHull[];
  intensities?: Intensities;
}

/** Measures each label's volume, intensities and diameters, in label order. The inputs must share a grid. */
export function measureStructures(scan: Volume, labels: LabelMap): StructureMeasurement[] {
  checkVolume(scan, 'the scan');
  checkLabelMap(labels, 'the labels');
  assertSameGrid(scan, labels);
  const [nx, ny] = labels.size;
  const axis = axialAxis(labels);
  // Two passes avoid storing the runs of voxels, of which a noisy map has millions.
  const byLabel: Record<number, Tally> = {};
  forEachRun(labels, ({ label, x, y, z, length }) => {
    const tally = (byLabel[label] ??= { label, voxels: 0, hulls: [], intensities: undefined });
    const { hulls } = tally;
    tally.voxels += length;
    if (axis === 2) (hulls[z] ??= new SliceHull()).add(y, x, x + length - 1);
    else if (axis === 1) (hulls[y] ??= new SliceHull()).add(z, x, x + length - 1);
    else for (let slice = x; slice < x + length; slice++) (hulls[slice] ??= new SliceHull()).add(z, y, y);
  });
  const tallies = Object.values(byLabel).sort((a, b) => a.label - b.label);
  for (const tally of tallies) tally.intensities = new Intensities(scan.data, tally.voxels);
  forEachRun(labels, ({ label, x, y, z, length }) => {
    const first = (z * ny + y) * nx + x;
    byLabel[label].intensities!.add(first, first + length);
  });
  const voxelMm3 = Math.abs(affineDeterminant(labels.affine));
  return tallies.map(({ label, voxels, hulls, intensities }) => ({
    label,
    voxels,
    volumeMl: (voxels * voxelMm3) / 1000,
    intensity: intensities!.statistics(),
    ...diametersOf(labels, hulls),
  }));
}

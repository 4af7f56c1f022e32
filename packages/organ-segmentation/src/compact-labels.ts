import type { ArrayCache } from '@tomokit/training';
import { type Grid, type LabelMap, spacingMm } from '@tomokit/volume';

/** A run-length encoded label map, with a sample of its surface voxels. */
export interface CompactLabels {
  readonly grid: Grid;
  /** The first voxel of each run of equal labels, rising, and that label. */
  readonly runStarts: Int32Array;
  readonly runLabels: Int32Array;
  /** Voxels spread evenly over the organs' surfaces: the same number for each organ that is present. */
  readonly surface: Int32Array;
}

const surfaceVoxelsPerOrgan = 4096;

/** Visits each organ voxel that borders on another label, with the area of that border. */
function forEachSurfaceVoxel(
  { data, size: [nx, ny, nz], affine }: LabelMap,
  classes: number,
  visit: (voxel: number, label: number, areaMm2: number) => void,
): void {
  const [sx, sy, sz] = spacingMm(affine);
  for (let z = 0, i = 0; z < nz; z++)
    for (let y = 0; y < ny; y++)
      for (let x = 0; x < nx; x++, i++) {
        const label = data[i];
        if (label === 0 || label >= classes) continue;
        const area =
          sy * sz * (+(x > 0 && data[i - 1] !== label) + +(x < nx - 1 && data[i + 1] !== label)) +
          sx * sz * (+(y > 0 && data[i - nx] !== label) + +(y < ny - 1 && data[i + nx] !== label)) +
          sx * sy * (+(z > 0 && data[i - nx * ny] !== label) + +(z < nz - 1 && data[i + nx * ny] !== label));
        if (area > 0) visit(i, label, area);
      }
}

function sampleSurfaces(labels: LabelMap, classes: number): Int32Array {
  const areas = new Float64Array(classes);
  forEachSurfaceVoxel(labels, classes, (_, label, area) => (areas[label] += area));
  const surface: number[] = [];
  const owed = new Float64Array(classes).fill(0.5);
  forEachSurfaceVoxel(labels, classes, (voxel, label, area) => {
    owed[label] += (surfaceVoxelsPerOrgan * area) / areas[label];
    for (; owed[label] >= 1; owed[label]--) surface.push(voxel);
  });
  return Int32Array.from(surface);
}

export function compactLabels(labels: LabelMap, classes: number): CompactLabels {
  const { data, size, affine } = labels;
  const starts = [0];
  for (let i = 1; i < data.length; i++) if (data[i] !== data[i - 1]) starts.push(i);
  const runStarts = Int32Array.from(starts);
  return {
    grid: { size, affine },
    runStarts,
    runLabels: runStarts.map((start) => data[start]),
    surface: sampleSurfaces(labels, classes),
  };
}

/** Stores the labels in the cache, and gives a function that reads them back without keeping them alive. */
export function putLabelsAway(cache: ArrayCache, labels: CompactLabels): () => CompactLabels {
  const { grid } = labels;
  const [runStarts, runLabels] = [cache.put(labels.runStarts), cache.put(labels.runLabels)];
  const surface = cache.put(labels.surface);
  return () => ({ grid, runStarts: runStarts.read(), runLabels: runLabels.read(), surface: surface.read() });
}

export function labelAt({ runStarts, runLabels }: CompactLabels, voxel: number): number {
  let low = 0;
  for (let high = runStarts.length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if (runStarts[middle] <= voxel) low = middle;
    else high = middle - 1;
  }
  return runLabels[low];
}

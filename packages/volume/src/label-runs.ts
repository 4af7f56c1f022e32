import type { LabelMap } from './volume.js';

/** Voxels of one label that follow each other along x, from the one at x, y, z. */
export interface LabelRun {
  readonly label: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly length: number;
}

/** Visits all but the background, in the order of storage. Far quicker than a visit to each voxel. */
export function forEachRun({ data, size: [nx, ny, nz] }: LabelMap, visit: (run: LabelRun) => void): void {
  for (let z = 0, row = 0; z < nz; z++)
    for (let y = 0; y < ny; y++, row += nx)
      for (let i = row, end = row + nx; i < end;) {
        while (i + 4 < end && (data[i] | data[i + 1] | data[i + 2] | data[i + 3]) === 0) i += 4;
        const first = i++;
        const label = data[first];
        if (label === 0) continue;
        while (i < end && data[i] === label) i++;
        visit({ label, x: first - row, y, z, length: i - first });
      }
}

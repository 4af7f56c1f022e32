import { type LabelMap, affineDeterminant } from '@tomokit/volume';

export interface OrganVolume {
  readonly label: number;
  readonly name: string;
  readonly voxels: number;
  /** Of the part within the scan. */
  readonly volumeMl: number;
  /** The organ touches a face of the scan, so it may be larger than measured. */
  readonly cutByEdge: boolean;
}

/** A row for each name but the first, the background. */
export function measureOrgans(
  { data, size, affine }: LabelMap<Uint8Array>,
  names: readonly string[],
): OrganVolume[] {
  const [nx, ny, nz] = size;
  const counts = new Float64Array(names.length);
  const touches = new Uint8Array(names.length);
  for (let z = 0, i = 0; z < nz; z++)
    for (let y = 0; y < ny; y++) {
      const onFace = z === 0 || z === nz - 1 || y === 0 || y === ny - 1;
      for (let x = 0; x < nx; x++, i++) {
        if (data[i] === 0) continue;
        counts[data[i]]++;
        if (onFace || x === 0 || x === nx - 1) touches[data[i]] = 1;
      }
    }
  const voxelMl = Math.abs(affineDeterminant(affine)) / 1000;
  return names
    .map((name, label) => ({
      label,
      name,
      voxels: counts[label],
      volumeMl: counts[label] * voxelMl,
      cutByEdge: touches[label] === 1,
    }))
    .slice(1);
}

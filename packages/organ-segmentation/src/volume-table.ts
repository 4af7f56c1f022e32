import { checkList, formatQuantity } from '@tomokit/volume/internal';
import type { Measurement, OrganVolume } from './organ-volumes.js';

/** Each organ, and after the kidneys each of the two. */
export function withSides(volumes: readonly OrganVolume[]): OrganVolume[] {
  checkList(volumes, 'the volumes');
  return volumes.flatMap(({ sides = {}, ...organ }) => [
    organ,
    ...Object.entries<Measurement>(sides)
      .map(([side, part]) => ({ ...organ, ...part, name: `kidney_${side}` }))
      .filter((part) => !volumes.some(({ name }) => name === part.name)),
  ]);
}

/** The rows of `volumes.csv`. */
export function volumeRows(
  volumes: readonly OrganVolume[],
): { label: number; name: string; voxels: number; volume_ml: number | ''; cut_by_edge: boolean }[] {
  return withSides(volumes).map(({ label, name, voxels, volumeMl, cutByEdge }) => {
    // An organ that was not found may lie beyond the scan, or have been missed: its volume is unknown, not 0.
    const known = voxels > 0 ? Number(formatQuantity(volumeMl, 3)) : '';
    return { label, name, voxels, volume_ml: known, cut_by_edge: cutByEdge };
  });
}

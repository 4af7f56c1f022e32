import { structureCells } from '@tomokit/measurements';
import { checkList, formatQuantity } from '@tomokit/volume/internal';
import type { Measurement, OrganVolume } from './organ-volumes.js';

/** Lists the organs, with rows `kidney_left` and `kidney_right` after a label that covers both kidneys. */
export function withSides(volumes: readonly OrganVolume[]): OrganVolume[] {
  checkList(volumes, 'the volumes');
  return volumes.flatMap(({ sides = {}, ...organ }) => [
    organ,
    ...Object.entries<Measurement>(sides)
      .map(([side, part]) => ({ label: organ.label, name: `kidney_${side}`, ...part }))
      .filter((part) => !volumes.some(({ name }) => name === part.name)),
  ]);
}

/** The rows of `volumes.csv`. Each also has the columns of `structureCells`, after those typed here. */
export function volumeRows(
  volumes: readonly OrganVolume[],
): { label: number; name: string; voxels: number; volume_ml: number | ''; cut_by_edge: boolean }[] {
  return withSides(volumes).map((organ) => {
    const { label, name, voxels, volumeMl, cutByEdge } = organ;
    // An organ that was not found may lie beyond the scan, or have been missed: its volume is unknown, not 0.
    const known = voxels > 0 ? Number(formatQuantity(volumeMl, 3)) : '';
    return { label, name, voxels, volume_ml: known, cut_by_edge: cutByEdge, ...structureCells(organ) };
  });
}

import type { Volume, WorldPoint } from '@tomokit/volume';
import { checkList, checkVolume } from '@tomokit/volume/internal';
import { type SacMeasurement, measureSac } from './measure-sac.js';

/** A low threshold or an untrained model can give thousands. */
const mostMeasured = 20;

/**
 * `measureSac` for the first 20 of a scan's detections, which come best first. The others get a reason, and so does
 * one whose sac mostly lies in an earlier one's.
 */
export function measureDetections(
  scan: Volume,
  detections: readonly { readonly centre: WorldPoint }[],
): SacMeasurement[] {
  checkVolume(scan, 'the scan');
  checkList(detections, 'the detections');
  const owners = new Map<number, number>();
  return detections.map(({ centre }, index) => {
    if (index >= mostMeasured) return { reason: `only the ${mostMeasured} best detections are measured` };
    const sac = measureSac(scan, { centre });
    if (sac.reason !== undefined) return sac;
    const taken = sac.voxels.filter((voxel) => owners.has(voxel));
    if (taken.length > sac.voxels.length / 2)
      return { reason: `it is the sac of detection ${owners.get(taken[taken.length >> 1])! + 1}` };
    for (const voxel of sac.voxels) owners.set(voxel, index);
    return sac;
  });
}

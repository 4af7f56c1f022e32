import type { Volume, WorldPoint } from '@tomokit/volume';
import { checkList, checkVolume } from '@tomokit/volume/internal';
import { type SacMeasurement, measureSac } from './measure-sac.js';

/** A low threshold or an untrained model can give thousands of detections. */
const mostMeasured = 20;

/**
 * Runs `measureSac` at the first 20 of a scan's detections, which should be sorted best first. Later ones get
 * a `reason` instead, and so does a detection whose sac mostly overlaps those of earlier detections.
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

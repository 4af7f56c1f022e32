import {
  type LabelMap,
  type WorldPoint,
  applyAffine,
  connectedComponents,
  distanceBetween,
  invertAffine,
  labelMapOn,
  voxelCount,
} from '@tomokit/volume';
import { centredGrid, forEachPosition, nearestIndex } from './positions.js';
import { advance } from './vectors.js';

const [innerMm, outerMm] = [3.3, 4.2];

/** Whether three or more vessels cross a shell round the point. */
export function isAtFork(mask: LabelMap, point: WorldPoint): boolean {
  const around = centredGrid([2 * outerMm, 2 * outerMm, 2 * outerMm], [0.6, 0.6, 0.6]);
  const toVoxel = invertAffine(mask.affine);
  const shell = new Uint8Array(voxelCount(around));
  forEachPosition(around, (i, ...offset) => {
    const radiusMm = distanceBetween(offset, [0, 0, 0]);
    if (radiusMm < innerMm || radiusMm > outerMm) return;
    shell[i] = Number(
      mask.data[nearestIndex(applyAffine(toVoxel, advance(point, offset, 1)), mask.size)] > 0,
    );
  });
  return (
    connectedComponents(labelMapOn(around, shell)).components.filter(({ voxels }) => voxels > 2).length > 2
  );
}

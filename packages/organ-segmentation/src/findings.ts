import { pointPositions } from '@tomokit/pointcloud-features';
import { gridSpan } from '@tomokit/sconet';
import { type Finding, type Grid, perAxis, spacingMm } from '@tomokit/volume';
import type { ContouredScan } from './sconet/contoured-scan.js';
import { inFrame, pointsIn } from './frame.js';
import type { OrganVolume } from './organ-volumes.js';
import type { SlidingWindow } from './sconet/settings.js';

/** Arms and the table often reach past the grid's sides, harmlessly. */
const toleratedShareBeyondSides = 0.1;

/** A note on how a scan longer than one window was handled. `slab` is where the organs were located. */
export function noteLength({ frame }: ContouredScan, slab: Grid | undefined): Finding {
  const how = slab
    ? `only the ${Math.round(slab.size[2] * spacingMm(slab.affine)[2])} mm in which the organs were located are labelled`
    : 'it was segmented in overlapping windows';
  const message = `the scan is ${Math.round(frame.extent[2] * frame.unitMm)} mm long, more than the model sees at once, so ${how}`;
  return { severity: 'note', code: 'longer-than-grid', message };
}

/** Warns if much of the scan lies beyond the sides of the latent grid. */
export function checkWidth({ frame, contours }: ContouredScan, sliding: SlidingWindow | null): Finding[] {
  const findings: Finding[] = [];
  const gridMm = Math.round(gridSpan * frame.unitMm);
  if (sliding?.axes !== 'xyz' && Math.max(frame.extent[0], frame.extent[1]) > gridSpan) {
    const high = perAxis((axis) => (axis === 2 ? Infinity : gridSpan / 2));
    const positions = pointPositions({ ...contours, grid: inFrame(contours.grid, frame) });
    const inside = pointsIn({ low: perAxis((axis) => -high[axis]), high }, positions);
    if (inside.length < (1 - toleratedShareBeyondSides) * contours.voxels.length) {
      const message = `much of the scan lies beyond the ${gridMm} mm that the model's grid is wide, where organs would be missed: crop it round the body`;
      findings.push({ severity: 'warning', code: 'wider-than-grid', message });
    }
  }
  return findings;
}

/** Says why a volume is 0 or too small, so that none is taken at face value. */
export function checkResult(volumes: readonly OrganVolume[], cause = 'no organ was found'): Finding[] {
  const missing = volumes.filter(({ voxels }) => voxels === 0).map(({ name }) => name);
  if (missing.length === volumes.length) {
    const message = `${cause}: check that it is a CT of the kind that the model was trained on`;
    return [{ severity: 'warning', code: 'nothing-found', message }];
  }
  const cut = volumes.filter(({ cutByEdge }) => cutByEdge).map(({ name }) => name);
  const findings: Finding[] = [];
  if (missing.length > 0) {
    findings.push({
      severity: 'warning',
      code: 'organ-not-found',
      message: `not found: ${missing.join(', ')}`,
    });
  }
  if (cut.length > 0) {
    const message = `cut by the edge of the scan, so larger than measured: ${cut.join(', ')}`;
    findings.push({ severity: 'note', code: 'cut-by-edge', message });
  }
  return findings;
}

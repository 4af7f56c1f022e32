import { pointPositions } from '@tomokit/pointcloud-features';
import { gridSpan } from '@tomokit/sconet';
import { type Finding, perAxis } from '@tomokit/volume';
import type { ContouredScan } from './contoured-scan.js';
import { inFrame, pointsIn } from './frame.js';
import type { OrganVolume } from './organ-volumes.js';
import type { SlidingWindow } from './settings.js';

/** Arms and the table often reach past the grid's sides, harmlessly. */
const toleratedShareBeyondSides = 0.1;

/** Whether the latent grid covers the scan. */
export function checkCoverage({ frame, contours }: ContouredScan, sliding: SlidingWindow | null): Finding[] {
  const findings: Finding[] = [];
  const [lengthMm, gridMm] = [frame.extent[2], gridSpan].map((side) => Math.round(side * frame.unitMm));
  if (lengthMm > gridMm) {
    const lengths = `the scan is ${lengthMm} mm long and the model's grid ${gridMm} mm`;
    findings.push({
      severity: sliding ? 'note' : 'warning',
      code: 'longer-than-grid',
      message: sliding
        ? `${lengths}, so it was segmented in overlapping windows`
        : `${lengths}, so labels within ${Math.ceil((lengthMm - gridMm) / 2)} mm of either end only repeat the grid's border: crop the scan to the abdomen`,
    });
  }
  if (sliding?.axes !== 'xyz' && Math.max(frame.extent[0], frame.extent[1]) > gridSpan) {
    const high = perAxis((axis) => (axis === 2 ? Infinity : gridSpan / 2));
    const positions = pointPositions({ ...contours, grid: inFrame(contours.grid, frame) });
    const inside = pointsIn({ low: perAxis((axis) => -high[axis]), high }, positions);
    if (inside.length < (1 - toleratedShareBeyondSides) * contours.voxels.length) {
      const message = `much of the scan lies beyond the ${gridMm} mm that the model's grid is wide: crop it round the body`;
      findings.push({ severity: 'warning', code: 'wider-than-grid', message });
    }
  }
  return findings;
}

/** Says why a volume is 0 or too small, so that none is taken at face value. */
export function checkResult({ contours }: ContouredScan, volumes: readonly OrganVolume[]): Finding[] {
  const missing = volumes.filter(({ voxels }) => voxels === 0).map(({ name }) => name);
  if (missing.length === volumes.length) {
    const cause = contours.voxels.length === 0 ? 'the scan has no contours' : 'no organ was found';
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

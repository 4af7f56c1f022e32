import { type StructureMeasurement, measureStructures } from '@tomokit/measurements';
import { type LabelMap, type Volume, isSameGrid, labelMapOn, resampleLabels } from '@tomokit/volume';
import { forEachRun } from '@tomokit/volume/internal';
import { type Measurement, type OrganVolume, maskOf } from './organ-volumes.js';

function extended<Part extends Measurement>(part: Part, all: StructureMeasurement[], label: number): Part {
  const found = all.find((one) => one.label === label);
  if (!found) return part;
  const { intensity, maxDiameter, maxAxialDiameter } = found;
  return { ...part, intensity, maxDiameter, maxAxialDiameter };
}

/** A pair's voxels: 1 on the left of its midline, and 2 on the right. */
function sidesOf(labels: LabelMap, pair: number, midlineMm: number): LabelMap {
  const { affine: m, size } = labels;
  const data = new Uint8Array(labels.data.length);
  forEachRun(labels, ({ label, x: first, y, z, length }) => {
    const row = (z * size[1] + y) * size[0];
    for (let x = first; label === pair && x < first + length; x++)
      data[row + x] = m[0] * x + m[1] * y + m[2] * z + m[3] < midlineMm ? 1 : 2;
  });
  return labelMapOn(labels, data);
}

/** Adds each label's intensities and diameters. Labels on another grid are first put on the scan's own voxels. */
export function withStatistics(
  volumes: readonly OrganVolume[],
  scan: Volume,
  found: LabelMap,
): OrganVolume[] {
  const labels = isSameGrid(found, scan) ? found : resampleLabels(found, scan);
  const whole = measureStructures(scan, labels);
  return volumes.map((organ) => {
    const { label, labels: held, sides, midlineMm } = organ;
    if (held) {
      const [region] = withStatistics(
        [{ ...organ, label: 1, labels: undefined }],
        scan,
        maskOf(labels, held),
      );
      return { ...region, label, labels: held };
    }
    if (!sides || midlineMm === undefined) return extended(organ, whole, label);
    const parts = measureStructures(scan, sidesOf(labels, label, midlineMm));
    const [left, right] = [extended(sides.left, parts, 1), extended(sides.right, parts, 2)];
    return { ...extended(organ, whole, label), sides: { left, right } };
  });
}

import type { Detection } from '@tomokit/annotations';
import { type Volume, connectedComponents, cropVolume, labelMapOn, perAxis } from '@tomokit/volume';
import { checkList, checkVolume } from '@tomokit/volume/internal';
import { type FindDetectionsOptions, checkThreshold, findDetections } from './detections.js';

/** Each 26-connected component of the voxels from `threshold` up, alone in its bounding box. */
function* islands(probability: Volume, threshold: number): Generator<Volume> {
  const { data, size } = probability;
  const found = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i++) if (data[i] >= threshold) found[i] = 1;
  const { ids, components } = connectedComponents(labelMapOn(probability, found));
  const boxes = components.map(() => ({ low: [...size], high: [0, 0, 0] }));
  for (let i = found.indexOf(1); i >= 0; i = found.indexOf(1, i + 1)) {
    const { low, high } = boxes[ids.data[i] - 1];
    for (let axis = 0, rest = i; axis < 3; rest = Math.floor(rest / size[axis++])) {
      low[axis] = Math.min(low[axis], rest % size[axis]);
      high[axis] = Math.max(high[axis], rest % size[axis]);
    }
  }
  for (const [index, { low, high }] of boxes.entries()) {
    const box = { start: perAxis((axis) => low[axis]), size: perAxis((axis) => high[axis] - low[axis] + 1) };
    const island = cropVolume(probability, box);
    cropVolume(ids, box).data.forEach((id, i) => id === index + 1 || (island.data[i] = 0));
    yield island;
  }
}

/** The options of `sweepThresholds`. */
export interface SweepOptions extends Omit<FindDetectionsOptions, 'threshold'> {
  readonly thresholds: readonly number[];
}

/** Runs `findDetections` at each threshold, for about the cost of one: the map is scanned only once. */
export function sweepThresholds(probability: Volume, options: SweepOptions): Detection[][] {
  checkVolume(probability, 'the probability');
  checkList(options?.thresholds, 'thresholds');
  const { thresholds, minVolumeMm3 } = options;
  thresholds.forEach(checkThreshold);
  const found = thresholds.map((): Detection[][] => []);
  for (const island of islands(probability, Math.min(...thresholds)))
    thresholds.forEach((threshold, i) => found[i].push(findDetections(island, { threshold, minVolumeMm3 })));
  return found.map((parts) => parts.flat().sort((a, b) => b.score - a.score));
}

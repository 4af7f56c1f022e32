// What TotalSegmentator does round nnU-Net: its own resampling, and cropping to chosen structures.
import type { Box } from '@tomokit/patch-sampler';
import { resampleLabelMap, resampleSlabs, resampleVolume } from '@tomokit/transforms';
import { cropTo, nonzeroBox, uncrop } from '@tomokit/transforms/internal';
import {
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Vec3,
  type Volume,
  axisCodes,
  labelMapOn,
  perAxis,
  reorientLike,
  scalingAffine,
  toClosestRas,
  valueRange,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { closestRasGrid, roundHalfToEven } from '@tomokit/volume/internal';
import { keepLabels } from '../postprocessing.js';
import { type Run, type StagesResult, runStages } from '../predict/run-stages.js';
import { headerSpacingMm, worldAxisOf } from '../predict/view.js';
import type { Settings, Stage } from '../settings.js';

interface Target {
  readonly spacingMm: Vec3;
  readonly order: 1 | 3;
}

/** TotalSegmentator cuts values to whole numbers, which would leave nothing of an MR that was scaled to 0–1. */
function survivesTruncation({ data }: Volume): boolean {
  if (!(data instanceof Float32Array || data instanceof Float64Array)) return true;
  const [low, high] = valueRange(data);
  return high - low > 32;
}

/** The scan as nnU-Net gets it: in the order RAS, resampled from corner to corner, and cut to whole numbers. */
export async function resampleScan(
  scan: Volume,
  ownMm: Vec3,
  target: Target,
  task: TaskOptions,
): Promise<Volume> {
  const codes = axisCodes(scan.affine);
  const zoom = perAxis((axis) => ownMm[axis] / target.spacingMm[worldAxisOf(codes[axis])]);
  let resampled = scan;
  if (zoom.some((factor) => factor !== 1)) {
    const size = perAxis((axis) => Math.max(1, roundHalfToEven(scan.size[axis] * zoom[axis])));
    if (voxelCount({ size }) > 2 ** 30)
      throw new TomokitError(
        'too-large',
        `the scan would take ${size.join('×')} voxels: check that its spacing is in mm`,
      );
    const isWhole = survivesTruncation(scan);
    const data = new (isWhole ? Int32Array : Float32Array)(voxelCount({ size }));
    // Resampling before reorienting gives the same, and spares a copy of the large scan.
    const slabs = resampleSlabs(scan, { size, align: 'corners', order: target.order, clip: false, ...task });
    // The factor stops truncation from turning a rounding error, such as 99.99999, into 99.
    for await (const { values, first } of slabs)
      for (let i = 0; i < values.length; i++) data[first + i] = values[i] * (1 + 2e-7);
    resampled = volumeOn({ size, affine: scan.affine }, data);
  }
  const { size, data } = toClosestRas(resampled);
  return volumeOn(
    { size, affine: scalingAffine(perAxis((axis) => Math.fround(target.spacingMm[axis]))) },
    data,
  );
}

async function labelResampled(scan: Volume, ownMm: Vec3, target: Target, stages: readonly Stage[], run: Run) {
  const { signal, onProgress } = run;
  const found = await runStages(
    [await resampleScan(scan, ownMm, target, { signal, onProgress })],
    stages,
    run,
  );
  const upright = closestRasGrid(scan);
  const back = { size: upright.size, align: 'corners' } as const;
  for (const [label, probability] of found.probabilities) {
    const { data } = await resampleVolume(probability, { ...back, signal });
    found.probabilities.set(label, reorientLike(volumeOn(upright, data), scan));
  }
  return {
    ...found,
    labels: reorientLike(labelMapOn(upright, resampleLabelMap(found.labels, back).data), scan),
  };
}

/** The box of a mask, with 20 mm round it. */
export function boxAround(mask: LabelMap, spacingMm: Vec3): Box | undefined {
  const box = nonzeroBox([mask]);
  if (!box) return undefined;
  const margin = perAxis((axis) => Math.floor(20 / spacingMm[axis]));
  const start = perAxis((axis) => Math.max(0, box.start[axis] - margin[axis]));
  const end = perAxis((axis) => Math.min(mask.size[axis], box.start[axis] + box.size[axis] + margin[axis]));
  return { start, size: perAxis((axis) => end[axis] - start[axis]) };
}

/** Labels only a box of the scan. */
export async function labelBox(scan: Volume, box: Box, settings: Settings, run: Run): Promise<StagesResult> {
  const part = cropTo(scan, box);
  const isFloat = part.data instanceof Float32Array || part.data instanceof Float64Array;
  const whole = isFloat && survivesTruncation(part) ? volumeOn(part, new Int32Array(part.data)) : part;
  const found = await labelResampled(
    whole,
    headerSpacingMm(scan),
    settings.totalSegmentator!,
    settings.stages,
    run,
  );
  for (const [label, probability] of found.probabilities)
    found.probabilities.set(label, volumeOn(scan, uncrop(probability, box.start, scan.size).data));
  return { ...found, labels: labelMapOn(scan, uncrop(found.labels, box.start, scan.size).data) };
}

export async function runTotalSegmentator(scan: Volume, settings: Settings, run: Run): Promise<StagesResult> {
  const { structures, stages } = settings;
  const { locator, ...target } = settings.totalSegmentator!;
  const ownMm = headerSpacingMm(scan);
  if (!structures || !locator) return labelResampled(scan, ownMm, target, stages, run);
  const locating = { ...run, wanted: [], title: 'locating' };
  const rough = await labelResampled(scan, ownMm, { ...target, ...locator }, [locator.stage], locating);
  keepLabels(rough.labels, structures);
  const box = boxAround(rough.labels, ownMm);
  if (box) return labelBox(scan, box, settings, run);
  const nothing = () => volumeOn(scan, new Float32Array(voxelCount(scan)));
  return { ...rough, probabilities: new Map(run.wanted.map((label) => [label, nothing()])) };
}

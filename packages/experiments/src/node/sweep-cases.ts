import { join } from 'node:path';
import { type Detection, drawSpheres } from '@tomokit/annotations';
import type { Case } from '@tomokit/datasets';
import { checkCases } from '@tomokit/datasets/internal';
import { loadLesions } from '@tomokit/datasets/node';
import { matchDetections } from '@tomokit/metrics-adam';
import type { TaskOptions, Volume } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import type { ThresholdSweep } from '../choose-threshold.js';

/** The thresholds to try, and how detections are found at each. */
export interface SweepOptions extends TaskOptions {
  readonly thresholds: readonly number[];
  /** The detections in a probability map at each threshold, as `sweepThresholds` gives them. */
  readonly detect: (probability: Volume, thresholds: readonly number[]) => Detection[][];
}

/** Thresholds each `folder/CASE/probability.nii.gz` anew, and scores the detections by the official rule. */
export async function sweepCases(
  cases: readonly Case[],
  folder: string,
  options: SweepOptions,
): Promise<ThresholdSweep> {
  const { thresholds, detect } = options;
  const scores = [];
  checkCases(cases);
  for await (const [, entry] of tracked(cases, 'thresholding', options)) {
    const { aneurysms, ignored, ignoredMask } = await loadLesions(entry);
    const probability = await readVolume(join(folder, entry.name, 'probability.nii.gz'), {
      prefer: entry.prefer,
      volume: entry.volume,
    });
    const treated = ignored.length > 0 ? (ignoredMask ?? drawSpheres(ignored, probability)) : undefined;
    const reference = { rule: 'official' as const, aneurysms, treated };
    scores.push(
      detect(probability, thresholds).map((found) => ({
        ...matchDetections(reference, found),
        spheres: aneurysms,
      })),
    );
  }
  return { thresholds, scores };
}

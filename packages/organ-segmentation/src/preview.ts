import { checkCount } from '@tomokit/training/internal';
import { reportProgress } from '@tomokit/volume';
import { type OrganStartOptions, optionsFor, organRecipeFor, teachableCases } from './fine-tune.js';
import { networkConfig } from './model.js';
import type { PatchSample } from './baselines/samples.js';
import type { PointSample } from './sconet/samples.js';
import type { PreparedCase } from './prepare-case.js';
import {
  type OrganCohortOptions,
  type OrganCase,
  caseAt,
  loadAndPrepare,
  sampleAt,
} from './prepare-cohort.js';

/** The options of `previewOrganSamples`. */
export interface OrganPreviewOptions extends OrganStartOptions, OrganCohortOptions {
  /** How many samples to give, one a step. Default: all of `steps`, or else 8. */
  readonly count?: number;
  /** The length of the training. */
  readonly steps?: number;
}

/** What the network sees in one step, and is taught: `points` for SCONet, `patches` for a baseline. */
export type OrganSample = (PointSample | PatchSample) & {
  /** From 1. */
  readonly step: number;
  readonly caseName: string;
  /** The name of each label value. A value past them is the ignore label. */
  readonly names: readonly string[];
};

/** The very samples with which `trainOrganModel` would start, as plain data. It prepares only their cases. */
export async function previewOrganSamples(
  cases: readonly OrganCase[],
  given: OrganPreviewOptions = {},
): Promise<OrganSample[]> {
  const options = optionsFor(cases, given);
  const { seed = 0, steps, count = steps ?? 8 } = options;
  checkCount(steps, 'steps');
  checkCount(count, 'count');
  const preset = organRecipeFor(options);
  networkConfig(preset);
  const teachable = await teachableCases(cases, preset, options);
  const prepared: PreparedCase[] = [];
  const samples: OrganSample[] = [];
  for (let step = 1; step <= count; step++) {
    await reportProgress(options, { stage: 'drawing samples', done: step - 1, total: count });
    const index = caseAt(step, cases.length, seed);
    prepared[index] ??= await loadAndPrepare(teachable, index, preset, options);
    samples.push({
      ...sampleAt(step, prepared[index], seed),
      step,
      caseName: cases[index].name,
      names: preset.labels,
    });
  }
  await reportProgress(options, { stage: 'drawing samples', done: count, total: count });
  return samples;
}

import { TomokitError, reportProgress } from '@tomokit/volume';
import { type StartOptions, startingPreset, teachableCases } from './fine-tune.js';
import { networkConfig } from './model.js';
import type { PreparedCase, Sample } from './prepare-case.js';
import { type OrganCase, caseAt, loadAndPrepare, sampleAt } from './prepare-cohort.js';

export interface OrganPreviewOptions extends StartOptions {
  /** How many of the first steps to give. Default 8. */
  readonly steps?: number;
}

/** What the network sees in one step, and is taught: `points` for SCONet, `patches` for a baseline. */
export type OrganSample = Sample & {
  /** From 1. */
  readonly step: number;
  readonly case: string;
  /** The name of each label value. A value past them is the ignore label. */
  readonly names: readonly string[];
};

/** The very samples with which `trainOrganModel` would start, as plain data. It prepares only their cases. */
export async function previewOrganSamples(
  cases: readonly OrganCase[],
  options: OrganPreviewOptions = {},
): Promise<OrganSample[]> {
  const { seed = 0, steps = 8 } = options;
  if (!Number.isInteger(steps) || steps < 1) {
    throw new TomokitError('bad-argument', `steps is a whole number from 1, not ${steps}`);
  }
  const preset = startingPreset(options);
  networkConfig(preset);
  const teachable = await teachableCases(cases, preset, options);
  const prepared: PreparedCase[] = [];
  const samples: OrganSample[] = [];
  for (let step = 1; step <= steps; step++) {
    await reportProgress(options, { stage: 'drawing samples', done: step - 1, total: steps });
    const index = caseAt(step, cases.length, seed);
    prepared[index] ??= await loadAndPrepare(teachable, index, preset, options);
    samples.push({
      ...sampleAt(step, prepared[index], seed),
      step,
      case: cases[index].name,
      names: preset.labels,
    });
  }
  return samples;
}

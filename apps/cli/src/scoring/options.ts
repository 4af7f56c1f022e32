import { Option } from '@commander-js/extra-typings';
import type { Dataset, Split } from '@tomokit/datasets';
import type { Evaluation } from '@tomokit/experiments';
import type { OrganEvaluationOptions } from '@tomokit/experiments/node';
import type { HitRule } from '@tomokit/metrics-adam';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import {
  type ReferenceOptions,
  labelNamesOf,
  labelsOption,
  resampleOption,
} from '../cohort/dataset-options.js';
import { type TaskName, numberWhere } from '../options.js';
import { preferOption } from '../scan-options.js';

export interface ScoringOptions
  extends TaskOptions, ReferenceOptions, Pick<OrganEvaluationOptions, 'onLabels'> {
  readonly split?: Split | 'all';
  readonly rule?: HitRule;
  readonly threshold?: number;
  readonly predLabels?: string;
  readonly organs?: string;
  readonly tolerance?: number;
  readonly allowTrained?: boolean;
  /** Columns of the manifest, with commas between. */
  readonly by?: string;
}

const hitRules = ['official', 'component'] as const satisfies readonly HitRule[];
const splits = ['train', 'validation', 'test', 'all'] as const satisfies readonly (Split | 'all')[];

/** The options that say how predictions are scored. */
export const scoringOptions: readonly Option[] = [
  new Option(
    '--rule <name>',
    'aneurysm: a hit is within the radius (official, the default) or in the mask (component)',
  ).choices(hitRules),
  new Option('--threshold <score>', 'aneurysm: drop the detections that score less').argParser(
    numberWhere(() => true, 'a number'),
  ),
  new Option(
    '--organs <list>',
    "organs: which to score, as in liver,spleen (default: all of the reference's)",
  ),
  new Option('--tolerance <mm>', 'organs: of surface Dice (default: 1)').argParser(
    numberWhere((mm) => mm >= 0, '0 or more'),
  ),
  new Option(
    '--pred-labels <list>',
    "what the predictions' numbers mean (default: as their files say, or as in the reference)",
  ),
  new Option('--split <name>', 'which cases (default: the held-out ones, if there are any)').choices(splits),
  new Option('--allow-trained', 'also score cases that the model was trained on, and say so'),
  labelsOption,
  resampleOption,
  preferOption,
] as Option[];

const otherTasksOptions = { aneurysm: ['organs', 'tolerance'], organs: ['rule', 'threshold'] };

export function refuseOtherTasksOptions(task: TaskName, options: object): void {
  const stray = otherTasksOptions[task].find((name) => name in options);
  if (stray) throw new TomokitError('bad-argument', `--${stray} does not apply to the task ${task}`);
}

export async function scoreFolder(
  task: TaskName,
  dataset: Dataset,
  folder: string,
  options: ScoringOptions,
): Promise<Evaluation> {
  const {
    split,
    allowTrained,
    signal,
    onProgress,
    rule,
    threshold,
    tolerance: toleranceMm,
    onLabels,
  } = options;
  const { evaluateAneurysms, evaluateOrgans } = await import('@tomokit/experiments/node');
  const predictionNames = await labelNamesOf('--pred-labels', options.predLabels);
  const shared = { split, allowTrained, predictionNames, by: options.by?.split(','), signal, onProgress };
  if (task === 'aneurysm') return evaluateAneurysms(dataset, folder, { ...shared, rule, threshold });
  const organs = options.organs?.split(',');
  return evaluateOrgans(dataset, folder, { ...shared, organs, toleranceMm, onLabels });
}

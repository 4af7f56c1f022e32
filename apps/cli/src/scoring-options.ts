import { Option } from '@commander-js/extra-typings';
import type { Split } from '@tomokit/datasets';
import type { HitRule } from '@tomokit/metrics-adam';
import type { ScoringOptions } from '@tomokit/runs/node';
import { labelNamesOf, labelsOption, resampleOption, withLabelNames } from './dataset-options.js';
import { numberWhere } from './options.js';
import { preferOption } from './scan-options.js';

interface ScoringFlags {
  readonly labels?: string;
  readonly predLabels?: string;
  readonly organs?: string;
  readonly tolerance?: number;
  readonly by?: string;
  readonly json?: boolean;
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

/** Converts the scoring flags to the options that `evaluate` and `compare` take. */
export async function scoringOf<Flags extends ScoringFlags>(
  flags: Flags,
): Promise<Omit<Flags, 'by' | 'organs'> & ScoringOptions> {
  return {
    ...(await withLabelNames(flags)),
    predictionNames: await labelNamesOf('--pred-labels', flags.predLabels),
    organs: flags.organs?.split(','),
    by: flags.by?.split(','),
    toleranceMm: flags.tolerance,
  };
}

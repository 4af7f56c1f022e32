import type { Figure } from './ablation-table.js';
import type { OrganEvaluation } from './evaluation.js';

/** The cost of segmenting one scan. */
export interface InferenceCost {
  readonly parameters: number;
  /** NaN (null when read back from JSON) if they cannot be counted. */
  readonly multiplyAdds: number | null;
  readonly seconds: number;
  readonly peakBytes: number;
}

/** The columns of Tables 1 and 2 of the SCONet paper, plus the time. As there, GFLOPs count multiply-adds. */
export function organFigures({ summary }: OrganEvaluation, cost?: InferenceCost): Figure[] {
  const { parameters = NaN, seconds = NaN, peakBytes = NaN } = cost ?? {};
  return [
    ...summary.organs.map(({ organ, dice }) => ({
      key: `dice_${organ}`,
      heading: `Dice ${organ}`,
      digits: 3,
      value: dice.mean,
    })),
    { key: 'mean_dice', heading: 'Mean Dice', digits: 3, value: summary.overall.dice.mean },
    { key: 'mean_hausdorff_mm', heading: 'Mean HD (mm)', digits: 2, value: summary.overall.hausdorffMm.mean },
    { key: 'memory_gb', heading: 'Memory (GB)', digits: 2, value: peakBytes / 1e9 },
    { key: 'parameters_m', heading: 'Parameters (M)', digits: 2, value: parameters / 1e6 },
    { key: 'gflops', heading: 'GFLOPs', digits: 1, value: (cost?.multiplyAdds ?? NaN) / 1e9 },
    { key: 'seconds', heading: 'Time (s)', digits: 1, value: seconds },
  ];
}

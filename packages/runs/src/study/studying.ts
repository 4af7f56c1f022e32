import type { Case } from '@tomokit/datasets';
import type { Evaluation, Figure, InferenceCost, ThresholdPoint } from '@tomokit/experiments';
import type { ModelFile } from '@tomokit/model-file';
import type { ResultTable, TableCell } from '@tomokit/report';
import type { TrainerChoice } from '../training/trainer.js';
import type { Arm, Plan, Variant } from './plan.js';

/** What predicting one scan took, and on what, as in "simd, 2 threads". */
export type Cost = InferenceCost & { readonly backend: string };

/** A row of an ablation with one seed: a variant's predictions, or another tool's. */
export interface Source {
  readonly name: string;
  readonly folder: string;
  readonly arm?: Arm;
  readonly cost?: Cost;
}

export interface ThresholdChoice {
  readonly maxFalsePositives: number;
  /** Absent if no threshold meets the budget. */
  readonly chosen?: ThresholdPoint;
  readonly points: ThresholdPoint[];
  /** The rates at the recipe's threshold, the other folds' and the chosen one. */
  readonly table: ResultTable;
}

/** What a task brings to cross-validation, and to its paper's ablation. */
export interface Studying<Kind extends Evaluation = Evaluation> {
  /** Throws if the folds' models could not be joined. */
  checkFolds?(plan: Plan): Promise<void>;
  /** A fold's figures, by their headings. */
  foldCells(evaluation: Kind): Record<string, TableCell>;
  chooseThreshold?(plan: Plan, evaluation: Kind, maxFalsePositives?: number): Promise<ThresholdChoice>;
  variants(choice: TrainerChoice): Variant[];
  measureCost?(model: ModelFile, entry: Case): Promise<Omit<InferenceCost, 'peakBytes'>>;
  /** The paper's columns for each source, and the note under them. */
  figures(
    plan: Plan,
    sources: readonly Source[],
    evaluations: readonly Kind[],
  ): Promise<{ note: string; figures: Figure[][] }>;
}

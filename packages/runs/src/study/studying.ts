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
  /** The chosen threshold with its rates. Absent if none keeps within `maxFalsePositives`. */
  readonly chosen?: ThresholdPoint;
  readonly points: ThresholdPoint[];
  /** The rates at the config's threshold, at those chosen on the other folds, and at the chosen one. */
  readonly table: ResultTable;
}

/** The task-specific parts of cross-validation and of the ablation. */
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

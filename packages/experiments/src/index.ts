export type {
  AneurysmEvaluation,
  AneurysmScore,
  AneurysmSummary,
  CaseResult,
  CaseStatus,
  CohortResults,
  Evaluation,
  Interval,
  Mean,
  OrganEvaluation,
  OrganMetric,
  OrganScore,
  OrganSummary,
  PatientRate,
  Presence,
  SizeBand,
} from './evaluation.js';
export { organMetrics } from './evaluation.js';
export type { LabelNames } from '@tomokit/datasets';
export type { ScoreOrgansOptions } from './score-organs.js';
export { scoreOrgans } from './score-organs.js';
export { summariseAneurysms } from './summarise-aneurysms.js';
export { summariseOrgans } from './summarise-organs.js';
export type { UsedModel } from './used-model.js';
export type { BootstrapOptions, Patients } from './bootstrap.js';
export type { AneurysmMetric, CompareOptions, Comparison, ComparisonRow } from './compare.js';
export { compareEvaluations } from './compare.js';
export type { CohortGrouping } from './groups.js';
export { groupingsOf, selectCases } from './groups.js';
export type { OrganStatistics, VolumeAgreement } from './organ-statistics.js';
export { organStatistics } from './organ-statistics.js';
export type { Difference, Pair, PairedResult } from './paired.js';
export { comparePaired } from './paired.js';
export type { Spread } from './spread.js';
export { spreadOf } from './spread.js';
export { formatScores, parseScores } from './stored-scores.js';
export type { WilcoxonResult } from './wilcoxon.js';
export { holm, wilcoxon } from './wilcoxon.js';
export type {
  AblationColumn,
  AblationDifference,
  AblationRow,
  AblationRun,
  Figure,
} from './ablation-table.js';
export { ablationColumns, ablationDifferences, ablationRecords } from './ablation-table.js';
export type { PatchScore } from './aneurysm-table.js';
export { aneurysmFigures } from './aneurysm-table.js';
export type { ThresholdBudget, ThresholdPoint, ThresholdSweep } from './choose-threshold.js';
export {
  candidateThresholds,
  chooseThreshold,
  scoresAtOthersThreshold,
  thresholdPoints,
} from './choose-threshold.js';
export type { Assignment, Fold, Part, SplitCase } from './folds.js';
export { checkAssignment, equalFolds, foldsOf, splitCases } from './folds.js';
export type { InferenceCost } from './organ-table.js';
export { organFigures } from './organ-table.js';

export type {
  AneurysmEvaluation,
  CaseResult,
  CaseStatus,
  Evaluation,
  Mean,
  OrganEvaluation,
  OrganMetric,
  OrganScore,
  OrganSummary,
  Presence,
} from './evaluation.js';
export { organMetrics } from './evaluation.js';
export type { LabelNames } from './label-names.js';
export type { ScoreOrgansOptions } from './score-organs.js';
export { scoreOrgans } from './score-organs.js';
export { summariseOrgans } from './summarise-organs.js';

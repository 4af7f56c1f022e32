export type {
  AneurysmEvaluation,
  AneurysmScore,
  CaseResult,
  CaseStatus,
  Evaluation,
  Interval,
  Mean,
  OrganEvaluation,
  OrganMetric,
  OrganScore,
  OrganSummary,
  Presence,
  SizeBand,
} from './evaluation.js';
export { organMetrics } from './evaluation.js';
export type { LabelNames } from '@tomokit/datasets';
export type { ScoreOrgansOptions } from './score-organs.js';
export { scoreOrgans } from './score-organs.js';
export { summariseAneurysms } from './summarise-aneurysms.js';
export { summariseOrgans } from './summarise-organs.js';

export type { AdamReference, SegmentationScore } from './challenge.js';
export { scoreAdamDetection, scoreAdamSegmentation, splitAdamLabels } from './challenge.js';
export type { CohortCase, DetectionSummary, FrocPoint } from './cohort.js';
export { frocCurve, operatingPoint, summariseMatches } from './cohort.js';
export type { CaseMatch, HitRule, LesionReference, Outcome, ScoredPoint } from './matching.js';
export { hitRules, matchDetections } from './matching.js';
export type { PatchConfusionOptions, PatchReference } from './patch-confusion.js';
export { countPatchConfusion } from './patch-confusion.js';

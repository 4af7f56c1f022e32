import type { CohortCase, DetectionSummary, FrocPoint, HitRule } from '@tomokit/metrics-adam';
import type { Finding } from '@tomokit/volume';

/** `missing`: there is no prediction, which is scored as a miss. `unread`: there is no reference, so no score. */
export type CaseStatus = 'scored' | 'missing' | 'unread';

export interface CaseResult<Score> {
  readonly name: string;
  readonly status: CaseStatus;
  /** Absent for an unread case. */
  readonly score?: Score;
  readonly findings: readonly Finding[];
}

export interface AneurysmEvaluation {
  readonly task: 'aneurysm';
  readonly rule: HitRule;
  readonly cases: readonly CaseResult<CohortCase>[];
  readonly summary: DetectionSummary;
  readonly froc: readonly FrocPoint[];
}

/** A mean with the number of values behind it; NaN if there are none. */
export interface Mean {
  readonly mean: number;
  readonly count: number;
}

/** `missed`: only the reference has the organ. `spurious`: only the prediction has. `absent`: neither has. */
export type Presence = 'found' | 'missed' | 'spurious' | 'absent';

export const organMetrics = ['dice', 'kappa', 'surfaceDice', 'hausdorff95Mm', 'hausdorffMm'] as const;
export type OrganMetric = (typeof organMetrics)[number];

/** A missed or spurious organ has overlaps of 0 and the scan's diagonal as its distances; an absent one has NaN. */
export interface OrganScore extends Readonly<Record<OrganMetric, number>> {
  readonly organ: string;
  readonly presence: Presence;
  readonly referenceMl: number;
  readonly predictionMl: number;
}

export interface OrganSummary extends Readonly<Record<OrganMetric, Mean>> {
  readonly organ: string;
  readonly presence: Readonly<Record<Presence, number>>;
}

export interface OrganEvaluation {
  readonly task: 'organs';
  readonly toleranceMm: number;
  readonly cases: readonly CaseResult<readonly OrganScore[]>[];
  readonly summary: {
    readonly organs: readonly OrganSummary[];
    /** The mean over each case's organs, then over the cases. */
    readonly overall: Readonly<Record<OrganMetric, Mean>>;
  };
}

export type Evaluation = AneurysmEvaluation | OrganEvaluation;

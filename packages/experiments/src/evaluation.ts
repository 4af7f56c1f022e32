import type { ScanId, Split } from '@tomokit/datasets';
import type { CohortCase, DetectionSummary, FrocPoint, HitRule } from '@tomokit/metrics-adam';
import type { Finding, Sphere, WorldPoint } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { UsedModel } from './used-model.js';

/** `missing`: there is no prediction, which is scored as a miss. `unread`: there is no reference, so no score. */
export type CaseStatus = 'scored' | 'missing' | 'unread';

/** One case of an evaluation. */
export interface CaseResult<Score> {
  readonly name: string;
  /** Cases of one patient are drawn together in a bootstrap. */
  readonly patient?: string;
  readonly status: CaseStatus;
  /** The model was trained on this case. */
  readonly trainedOn?: boolean;
  /** The scan's hashes, and the hash of the prediction if that is one file. */
  readonly scan?: ScanId;
  readonly predictionSha256?: string;
  /** The case's values in the manifest columns by which results are grouped. */
  readonly groups?: Readonly<Record<string, string>>;
  /** Absent for an unread case. */
  readonly score?: Score;
  readonly findings: readonly Finding[];
}

/** A 95% confidence interval. A bootstrap interval is NaN for fewer than two patients. */
export type Interval = readonly [low: number, high: number];

/** What the evaluations of both tasks have. */
export interface CohortResults<Score> {
  readonly cases: readonly CaseResult<Score>[];
  /** The split that was scored, unless every case was. */
  readonly split?: Split;
  /** The models that made the predictions, where the predictions record them. */
  readonly models?: readonly UsedModel[];
  /** Warnings and notes about the cohort as a whole. */
  readonly findings?: readonly Finding[];
}

/** One scan's detections matched to its aneurysms, with the positions of both. */
export interface AneurysmScore extends CohortCase {
  /** Where each of `lesions` is. */
  readonly spheres: readonly Sphere[];
  /** Where each of `detections` is. */
  readonly centres?: readonly WorldPoint[];
}

/** The sensitivity to aneurysms whose diameter is `fromMm` or more, and under `toMm`. */
export interface SizeBand {
  readonly fromMm: number;
  readonly toMm: number;
  readonly lesions: number;
  readonly found: number;
  readonly sensitivity: number;
  readonly interval: Interval;
  /** The number of cases with an aneurysm of this size, and the mean of their sensitivities to that size. */
  readonly cases: number;
  readonly meanSensitivity: number;
}

/** The share of patients for whom a detector was right. */
export interface PatientRate {
  readonly patients: number;
  readonly right: number;
  readonly rate: number;
  readonly interval: Interval;
}

/** A detector's rates on a cohort, with their intervals. */
export interface AneurysmSummary {
  readonly summary: DetectionSummary;
  readonly intervals: Readonly<
    Record<'pooledSensitivity' | 'meanSensitivity' | 'falsePositivesPerCase' | 'frocArea', Interval>
  >;
  /** Patient-level sensitivity (any aneurysm found) and specificity (healthy, with no false positive). */
  readonly perPatient: Readonly<Record<'sensitivity' | 'specificity', PatientRate>>;
  readonly bySize: readonly SizeBand[];
  readonly froc: readonly FrocPoint[];
  /** The mean pooled sensitivity from 0 to `frocAreaLimit` false positives per case. */
  readonly frocArea: number;
  /** The FROC curve's 95% band: the pooled sensitivity's interval at 0 to 8 false positives per case. */
  readonly frocBand: readonly { readonly falsePositivesPerCase: number; readonly interval: Interval }[];
}

/** A detector's results on a cohort. */
export interface AneurysmEvaluation extends CohortResults<AneurysmScore>, AneurysmSummary {
  readonly task: 'aneurysm';
  readonly rule: HitRule;
  /** The score below which detections were dropped, if any. */
  readonly threshold?: number;
}

/** A mean with the number of values behind it; NaN if there are none. */
export interface Mean {
  readonly mean: number;
  readonly count: number;
}

/**
 * `missed`: only the reference has the organ. `spurious`: only the prediction has. `absent`: neither has.
 * `unlabelled`: nobody outlined it in this case.
 */
export type Presence = (typeof presences)[number];
export const presences = ['found', 'missed', 'spurious', 'absent', 'unlabelled'] as const;

/** The fields of an `OrganScore` that measure agreement. */
export const organMetrics = [
  'dice',
  'kappa',
  'surfaceDice',
  'hausdorff95Mm',
  'hausdorffMm',
  'meanSurfaceDistanceMm',
] as const;
/** One of `organMetrics`. */
export type OrganMetric = (typeof organMetrics)[number];

/**
 * One organ's metrics in one case. A missed or spurious organ has overlaps of 0, and the scan's diagonal as
 * its distances. An absent or unlabelled one has NaN.
 */
export interface OrganScore extends Readonly<Record<OrganMetric, number>> {
  readonly organ: string;
  readonly presence: Presence;
  readonly referenceMl: number;
  readonly predictionMl: number;
}

/** One organ's means over the cases. */
export interface OrganSummary extends Readonly<Record<OrganMetric, Mean>> {
  readonly organ: string;
  readonly presence: Readonly<Record<Presence, number>>;
  readonly diceInterval: Interval;
}

/** A segmenter's results on a cohort. */
export interface OrganEvaluation extends CohortResults<readonly OrganScore[]> {
  readonly task: 'organs';
  readonly toleranceMm: number;
  readonly summary: {
    readonly organs: readonly OrganSummary[];
    /** The mean over each case's organs, then over the cases. */
    readonly overall: Readonly<Record<OrganMetric, Mean>> & { readonly diceInterval: Interval };
  };
}

/** The results of either task; `task` tells which. */
export type Evaluation = AneurysmEvaluation | OrganEvaluation;

const makers = { aneurysm: 'evaluateAneurysms', organs: 'evaluateOrgans' };

/** Throws unless this is an evaluation (of `task`, if given), as when a promise was not awaited. */
export function checkEvaluation(evaluation: Evaluation, task?: Evaluation['task']): void {
  if (task ? evaluation?.task === task : evaluation?.task in makers) return;
  const maker = task ? makers[task] : Object.values(makers).join(' or ');
  throw wrongArgument(evaluation, 'the evaluation', `the result of ${maker}`);
}

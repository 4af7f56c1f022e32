import type { CaseReport, CheckedCase, DatasetOptions, ResultFile } from '@tomokit/datasets/node';
import type { AneurysmEvaluationOptions, OrganEvaluationOptions } from '@tomokit/experiments/node';
import type { ModelFile } from '@tomokit/model-file';
import type { Finding, TaskOptions, Volume } from '@tomokit/volume';
import type { ReadOptions } from '@tomokit/volume-io/node';
import type { Listeners } from '../listeners.js';

/** What a network found in a case, as plain data. */
export interface Found {
  readonly findings: readonly Finding[];
}

interface Predictor<Result extends Found> {
  predict(channels: readonly Volume[], progress: TaskOptions): Promise<Result>;
  /** Rebuilds the result from a finished case's files, without running the network. */
  recall(scan: Volume, folder: string, earlier: CaseReport): Promise<Result>;
  dispose(): void;
}

/** How a task runs its model. */
export interface Predicting<Options = object, Result extends Found = Found> {
  /**
   * All that a result depends on besides the scan and the model: `settings` and the volumes at the paths `inputs`,
   * and a `threshold` that `recall` can apply. A finished case is skipped while they stay the same.
   */
  identify(options: Options): { settings: object; inputs?: string[]; threshold?: number };
  open(model: ModelFile & { readonly path: string }, options: Options): Promise<Predictor<Result>>;
}

/** What is at hand when a case's files are made. */
export interface CaseContext<Options> {
  readonly name: string;
  /** The path of the scan, which may identify a patient. */
  readonly image: string;
  /** The first of the channels. */
  readonly scan: Volume;
  readonly channels: readonly Volume[];
  readonly model: Pick<ModelFile, 'metadata'> & { readonly sha256: string };
  readonly options: Options & ReadOptions;
}

interface CaseOutput extends CaseReport {
  readonly files: Readonly<Record<string, ResultFile>>;
}

/** How a task's results are written. This may run in a worker thread, with no backend. */
export interface Results<Options = object, Result extends Found = Found> {
  /** The names of the files that every case gets. */
  readonly files: readonly string[];
  /** The files that only an option asks for, each with whether these options do. */
  optionalFiles?(options: Options): Readonly<Record<string, boolean | undefined>>;
  describe(found: Result, context: CaseContext<Options>): CaseOutput | Promise<CaseOutput>;
}

/** How predictions are scored: the options of `readDataset`, and of `evaluateAneurysms` or `evaluateOrgans`. */
export interface ScoringOptions
  extends
    Omit<DatasetOptions & AneurysmEvaluationOptions & OrganEvaluationOptions, keyof Listeners | 'onLabels'>,
    Listeners {}

interface CaseCheck {
  readonly findings: readonly Finding[];
  readonly caption: string;
  readonly draw: () => Uint8Array;
}

/** How `check` tests a case for a task's training. */
export interface Checking {
  readonly usesBackend?: boolean;
  /** The findings that training would refuse, or that would hide a target from the model. */
  readonly errorCodes: readonly string[];
  check(checked: CheckedCase, recipe: object): CaseCheck | Promise<CaseCheck>;
}

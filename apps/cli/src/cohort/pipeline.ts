import type { CaseReport, ResultFile } from '@tomokit/datasets/node';
import type { AllowOptions, TaskOptions, Volume } from '@tomokit/volume';
import type { StoredModel } from '../models.js';
import type { TaskName } from '../options.js';
import type { readOptions } from '../scan-options.js';

export interface Prediction<File extends string> extends CaseReport {
  readonly files: Record<File, ResultFile>;
}

/** What `detect` and `segment` each bring. */
export interface Pipeline<File extends string> extends AllowOptions {
  readonly task: TaskName;
  readonly files: readonly File[];
  /** The options, and the paths of further volumes, that a result depends on. */
  readonly settings?: object;
  readonly inputs?: readonly string[];
  /** An option that `revise` can apply to a finished result, without the network. */
  readonly threshold?: number;
  open(model: StoredModel): Promise<Predictor<File>>;
}

interface Predictor<File extends string> {
  predict(scan: Volume, task: TaskOptions): Promise<Prediction<File>>;
  revise?(scan: Volume, folder: string, earlier: CaseReport): Promise<Prediction<File>>;
  dispose(): void;
}

export type CohortOptions = Parameters<typeof readOptions>[0] & {
  readonly model: string;
  readonly out: string;
};

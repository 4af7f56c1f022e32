import type { Case, Dataset } from '@tomokit/datasets';
import type { ModelFile } from '@tomokit/model-file';
import type { ModelWork } from '@tomokit/models/work';
import type { ArrayCache, CheckpointStore, FitConfig, FitOptions, MethodTypes } from '@tomokit/training';
import type { Finding, TaskOptions } from '@tomokit/volume';
import type { ZodType } from 'zod';
import type { BackendOptions, Listeners } from '../listeners.js';
import type { StoredModel } from '../models.js';
import type { StepRecord } from './log.js';
import type { RecipeChoice, RecipeOrigin } from './recipe.js';

/** How a model is trained. */
export interface TrainerChoice extends RecipeChoice {
  /** The path or name of a model to fine-tune. */
  readonly from?: string;
  /** The length of training, in steps or in epochs. Default: the preset's. */
  readonly steps?: number;
  readonly epochs?: number;
  /** For `segmentation`: a time budget on this machine, which fixes network size and steps at the start. */
  readonly minutes?: number;
}

/** What a Trainer is opened with. */
export interface OpenChoice extends TrainerChoice, RecipeOrigin, Listeners, BackendOptions {
  /** The checked training cases, for a task that plans from them. */
  readonly cohort?: () => Promise<readonly Case[]>;
}

interface TrainerOptions extends Listeners, Pick<FitOptions<MethodTypes>, 'extend' | 'onModels'> {
  /** The run's folder, for pictures. Without it, nothing is written. */
  readonly out?: string;
  readonly seed: number;
  /** Of each case, in their order. */
  readonly hashes: readonly CaseHashes[];
  readonly cache: ArrayCache;
  readonly checkpoints: CheckpointStore;
  readonly onStep: (record: StepRecord) => void | Promise<void>;
}

/** Connects a data set's files to a pipeline's training function. */
export interface Trainer {
  /** The preset's settings, before any change. */
  readonly base: object;
  /** The config with every change applied. */
  readonly recipe: { readonly training: FitConfig };
  readonly schema: ZodType;
  readonly from?: StoredModel;
  train(cases: readonly Case[], options: TrainerOptions): Promise<ModelFile>;
  /** An HTML page of the first `count` training samples. */
  preview(cases: readonly Case[], options: Listeners & { seed: number; count?: number }): Promise<string>;
  /** Roughly what a run on `cases` computes, before any is prepared. */
  work(cases: readonly CheckedCase[]): Promise<ModelWork>;
  /** The length of a run on `cases`, given that of a run on a few of them. */
  countSteps(cases: readonly CheckedCase[], few: { cases: readonly CheckedCase[]; steps: number }): number;
}

/** How a task's models are made. */
export interface Training {
  /** Advice on adding references, which ends the error "no case has anything in the column…". */
  readonly howToMark: string;
  /** The cohort with whatever must be known across its cases, such as the names of their labels. */
  survey?(
    cases: readonly Case[],
    progress: TaskOptions,
  ): Promise<{ cases: readonly Case[]; findings: Finding[] }>;
  /** `content` is all that training uses, to hash. `targets` is 0 if nothing is marked; `kinds` says what. */
  readReference(
    entry: Case,
  ): Promise<{ content: (string | Uint8Array)[]; targets: number; kinds?: string[]; findings: Finding[] }>;
  open(choice: OpenChoice, from?: StoredModel): Promise<Trainer>;
  init(
    choice: OpenChoice & { readonly preset: string; readonly seed: number },
  ): ModelFile | Promise<ModelFile>;
  /** One model that averages these. */
  join(models: readonly ModelFile[], threshold?: number): ModelFile;
}

export interface CheckedCase extends Case {
  readonly voxels: number;
  readonly targets: number;
  readonly kinds?: readonly string[];
  readonly hashes: Pick<CaseHashes, 'grid' | 'reference'>;
}

/** SHA-256 of a scan's values, of its grid and of its reference. None depends on a file's name or date. */
export interface CaseHashes {
  readonly name: string;
  readonly scan: string;
  /** If the scan has several channels, the hash of each. `scan` is then a hash of these. */
  readonly channels?: readonly string[];
  readonly grid: string;
  readonly reference: string;
  /** Whether it is a validation case, and so not trained on. */
  readonly validation?: boolean;
}

/** The chosen cases as a data set of which all are trained on: `--only` and a fold may name any split. */
export const asDataset = (cases: readonly Case[]): Dataset => ({
  cases: cases.map((entry) => ({ ...entry, split: undefined })),
});

/** Splits cases into training and validation, and attaches their scan hashes to save computing them again. */
export function withHashes<Source>(
  sources: readonly Source[],
  hashes: readonly CaseHashes[],
): { cases: Source[]; validation: Source[] } {
  const part = (isScored: boolean) =>
    sources.flatMap((source, i) => {
      const { scan, channels, validation } = hashes[i];
      return !!validation === isScored ? { ...source, scanHash: channels ?? scan } : [];
    });
  return { cases: part(false), validation: part(true) };
}

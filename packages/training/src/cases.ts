import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { activeBackendName } from '@tomokit/ops3d/internal';
import { type Finding, type TaskOptions, TomokitError, type Volume, reportProgress } from '@tomokit/volume';
import { checkList, checkOptions, hashedBytes, wrongArgument } from '@tomokit/volume/internal';
import type { ArrayCache } from './cache.js';
import { type CheckpointStore, checkStore } from './checkpoint.js';
import { type Channels, checkSeed } from './pipeline-checks.js';

/** A case to train on. It is loaded only when it is needed, so a cohort need not fit in memory. */
export interface TrainingCase<Content> {
  /** Used in errors and findings. It is not stored in the model. */
  readonly name: string;
  /** Called before the first step: once, or twice when an organ model is fine-tuned. Its result is not kept. */
  load(): Content | Promise<Content>;
  /** What `scanHash` of `@tomokit/datasets/node` gives for its scan, or for each channel. It saves hashing them. */
  readonly scanHash?: string | readonly string[];
}

/** How the cases are prepared, for training and its preview alike. */
export interface CohortOptions extends TaskOptions {
  /** Default 0. */
  readonly seed?: number;
  /** Holds the prepared cases. Default: memory. `openDiskCache` of `@tomokit/training/node` gives one on disk. */
  readonly cache?: ArrayCache;
  /** Gets warnings and notes about the run. The message of one about a case starts with the case's name. */
  readonly onFinding?: (finding: Finding) => void;
}

/** Checks a call to train or preview, before the slow preparation. */
export function checkTraining(
  cases: readonly TrainingCase<unknown>[],
  options: CohortOptions & { readonly checkpoints?: CheckpointStore },
): void {
  checkOptions(options, "{ preset: 'tiny' }");
  const { seed, cache, checkpoints } = options;
  const advice = '; aneurysmCases or organCases makes them from a data set';
  if (Object.hasOwn(Object(cases) as object, 'cases')) {
    throw new TomokitError('bad-argument', `the cases must be an array, but are a data set${advice}`);
  }
  checkList(cases, 'the cases');
  if (cases.length === 0) throw new TomokitError('bad-argument', 'training needs at least one case');
  const at = cases.findIndex((item) => typeof item?.load !== 'function');
  if (at >= 0) {
    const { message } = wrongArgument(cases[at], `case ${at + 1}`, '{ name, load }');
    throw new TomokitError('bad-argument', message + advice);
  }
  checkSeed(seed);
  if (cache && !cache.put)
    throw wrongArgument(cache, 'cache', 'a cache', { path: 'open it with openDiskCache' });
  checkStore(checkpoints);
  activeBackendName();
}

export async function loadCase<Content>(item: TrainingCase<Content>): Promise<Content & { scan: Channels }> {
  const content = (await item.load()) as Content & { scan: Channels };
  if (!content?.scan) throw wrongArgument(content, 'what load gives', 'an object with a scan');
  return content;
}

/** The value of `scanHash` of `@tomokit/datasets/node`, in a browser too. */
export async function hashScan(scan: Volume, { signal }: TaskOptions): Promise<string> {
  const hash = sha256.create();
  for (const piece of hashedBytes(scan)) {
    await reportProgress({ signal }, { stage: 'hashing', done: 0, total: 1 });
    hash.update(piece);
  }
  return bytesToHex(hash.digest());
}

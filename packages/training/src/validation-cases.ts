import type { ModelFile } from '@tomokit/model-file';
import { TomokitError } from '@tomokit/volume';
import { aboutFile, checkList, note, tracked } from '@tomokit/volume/internal';
import { memoryCache, putAway } from './cache.js';
import { type CohortOptions, type TrainingCase, checkTraining, loadCase } from './cases.js';
import type { CheckpointStore } from './checkpoint.js';
import type { MemoryOptions } from './memory.js';
import type { FineTuning, Method, MethodTypes } from './method.js';
import { prepareCase } from './prepare-case.js';
import { type ValidationScores, type ValidationWork, planValidation } from './validation.js';

interface Request<T extends MethodTypes> extends CohortOptions, MemoryOptions, Pick<FineTuning<T>, 'adapt'> {
  readonly config: T['config'];
  readonly validation?: readonly TrainingCase<T['content']>[];
  readonly checkpoints?: CheckpointStore;
  readonly stepsDone: number;
  readonly steps: number;
  /** How many cases to score. An extended run keeps the earlier count, so that scores stay comparable. */
  readonly count?: number;
}

interface Validation {
  /** How many of the cases are scored, and the hashes of their scans. */
  readonly count: number;
  readonly hashes: readonly string[];
  /** The steps after which the cases are scored. */
  readonly rounds: readonly number[];
  /** Also saves the step before each validation round, so that cancelling a round loses little training. */
  readonly checkpoints?: CheckpointStore;
  score(model: ModelFile): Promise<ValidationScores>;
}

/** Checks the validation cases as training would, and keeps them whole in the cache. */
export async function loadValidation<T extends MethodTypes>(
  method: Method<T>,
  request: Request<T>,
): Promise<Validation | undefined> {
  const { validation: given = [], config, cache = memoryCache, checkpoints: store, stepsDone } = request;
  const { seed, signal, onProgress, memoryLimitBytes } = request;
  const { validator } = method;
  checkList(given, 'the validation cases');
  if (given.length === 0) return undefined;
  if (!validator) throw new TomokitError('bad-argument', `${method.name} cannot score validation cases`);
  checkTraining(given, request);
  const cases = (await request.adapt?.(given, { seed, signal, onProgress })) ?? given;
  const kept: { read: () => T['content']; work: ValidationWork; hashes: string[] }[] = [];
  for await (const [index, item] of tracked(cases, 'preparing validation cases', request)) {
    const content = await aboutFile(item.name, () => loadCase(item));
    const hashes: string[] = [];
    const checking = { ...request, cache: memoryCache };
    await prepareCase(method, [index, { ...item, load: () => content }], checking, (hash) =>
      hashes.push(hash),
    );
    kept.push({
      read: putAway(content, cache),
      work: validator.work(config, [content.scan].flat()[0]),
      hashes,
    });
  }

  const works = kept.map(({ work }) => work);
  const plan = planValidation(works, request.steps - stepsDone, request.count);
  const [scored, rounds] = [kept.slice(0, plan.count), plan.rounds.map((step) => stepsDone + step)];
  if (scored.length < kept.length) {
    const message = `only the first ${scored.length} of ${kept.length} validation cases are scored, to keep within a tenth of the run`;
    request.onFinding?.(note('fewer-validation-cases', message));
  }
  function* contents() {
    for (const { read } of scored) yield read();
  }
  return {
    ...{ count: scored.length, hashes: scored.flatMap(({ hashes }) => hashes), rounds },
    checkpoints: store && {
      load: () => store.load(),
      isDue: (step) => store.isDue(step) || rounds.includes(step + 1),
      save: (checkpoint) => store.save(checkpoint),
    },
    async score(model) {
      const predictor = method.open(model);
      try {
        return await validator.score(predictor, contents(), config, { signal, memoryLimitBytes });
      } finally {
        (predictor as Partial<{ dispose(): void }>).dispose?.();
      }
    },
  };
}

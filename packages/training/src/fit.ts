import { type ModelFile, withTrainingScans } from '@tomokit/model-file';
import { checkModel, inheritedCard, parseSettings } from '@tomokit/model-file/internal';
import { type Finding, createRandom } from '@tomokit/volume';
import { aboutFile, tracked, warning } from '@tomokit/volume/internal';
import { memoryCache } from './cache.js';
import { type CohortOptions, type TrainingCase, checkTraining, hashScan, loadCase } from './cases.js';
import type { CheckpointStore } from './checkpoint.js';
import { type LengthOptions, countSteps, updatesFor } from './fit-config.js';
import { type MemoryOptions, hostShare, refuseBeyond } from './memory.js';
import type { Method, MethodTypes } from './method.js';
import { checkDuration } from './pipeline-checks.js';
import { watchForStall } from './stall.js';
import { train } from './train.js';

/** What `onStep` gets after each update, beside the Method's scores. */
export interface FitStep {
  /** From 1, as is `epoch`. */
  readonly step: number;
  readonly steps: number;
  readonly epoch: number;
  readonly loss: number;
  readonly rate: number;
}

/** The options of `fit`. */
export interface FitOptions<T extends MethodTypes> extends CohortOptions, LengthOptions, MemoryOptions {
  readonly config: T['config'];
  /** What the card calls the config. Default `custom`. */
  readonly presetName?: string;
  /** A model to fine-tune. Of an ensemble, the first member goes on learning. */
  readonly from?: ModelFile;
  /** Saves the run as it goes, and resumes it. Resume with the same cases, in the same order, and the same options. */
  readonly checkpoints?: CheckpointStore;
  readonly onStep?: (report: FitStep & T['scores'], batch: T['batch']) => void | Promise<void>;
}

/** Of a seed's random streams. The weights have 0, and a Method's sampler those from 2. */
const preparingStream = 1;

/** Loads and prepares one of the cases. `onHash` gets the hash of each of its channels. */
export async function prepareCase<T extends MethodTypes>(
  method: Method<T>,
  [index, item]: readonly [number, TrainingCase<T['content']>],
  {
    config,
    seed = 0,
    cache = memoryCache,
    signal,
    onFinding,
  }: CohortOptions & { readonly config: T['config'] },
  onHash?: (hash: string) => void,
): Promise<T['prepared']> {
  const prepared = await aboutFile(item.name, async () => {
    const content = await loadCase(item);
    const random = createRandom(seed, preparingStream, index);
    const ready = await method.prepare(content, config, { random, cache, signal });
    for (const [i, channel] of [content.scan].flat().entries())
      onHash?.((i === 0 && item.scanHash) || (await hashScan(channel, { signal })));
    return ready;
  });
  for (const finding of (prepared as { findings?: Finding[] }).findings ?? [])
    onFinding?.({ ...finding, message: `${item.name}: ${finding.message}` });
  return prepared;
}

/** The model before the first step, with the config and the cases that suit it. */
export async function startTraining<T extends MethodTypes>(
  method: Method<T>,
  cases: readonly TrainingCase<T['content']>[],
  options: FitOptions<T>,
): Promise<{ start: ModelFile; config: T['config']; cases: readonly TrainingCase<T['content']>[] }> {
  checkTraining(cases, options);
  checkDuration(options);
  const { seed = 0, from, onFinding } = options;
  if (from) checkModel(from, 'from');
  const asked = parseSettings(method.schema, options.config, 'the config');
  const tuning = from && method.fineTune(from, asked);
  const config = tuning?.config ?? asked;
  const { metadata, weights } = method.init(config, seed);
  const momentBytes = 2 * Object.values(weights).reduce((sum, { data }) => sum + data.byteLength, 0);
  const bytes = hostShare() * (momentBytes + (method.bytesToLearn?.(config) ?? 0));
  refuseBeyond(bytes, 'a step', 'choose a smaller patch, batch or network', options);
  const adapted = (await tuning?.adapt?.(cases, options)) ?? cases;
  if (from?.metadata.members)
    onFinding?.(warning('first-member', 'the model is an ensemble: only its first member is fine-tuned'));
  return { start: { metadata, weights: tuning?.weights ?? weights }, config, cases: adapted };
}

/**
 * Trains a Method's model on the active backend, from scratch or `from` another. Every case is checked and prepared
 * before the first step. The card lists the hash of each scan.
 */
export async function fit<T extends MethodTypes>(
  method: Method<T>,
  given: readonly TrainingCase<T['content']>[],
  options: FitOptions<T>,
): Promise<ModelFile> {
  const { start, config, cases } = await startTraining(method, given, options);
  const {
    seed = 0,
    presetName = 'custom',
    from,
    checkpoints,
    signal,
    onProgress,
    onStep,
    onFinding,
  } = options;
  const [cohort, hashes]: [T['prepared'][], string[]] = [[], []];
  for await (const entry of tracked(cases, 'preparing cases', options))
    cohort.push(await prepareCase(method, entry, { ...options, config }, (hash) => hashes.push(hash)));
  const sampler = method.sample(cohort, config, options);
  const { stepsPerEpoch } = sampler;
  const steps = countSteps(config.training, { cases: cases.length, stepsPerEpoch }, options);

  const learner = method.learn(start, { config, cohort, sampler, steps, from, signal });
  const all = Object.values(learner.network.variables);
  const variables = learner.network.trainable;
  const { optimiser, rate } = updatesFor(variables, config.training, steps);
  const stall = onFinding && watchForStall(onFinding);
  const names = cases.map(({ name }) => name);
  try {
    await train({
      variables,
      statistics: all.filter((variable) => !variables.includes(variable)),
      extra: sampler.extra,
      prepareAhead: sampler.prepareAhead,
      ...{ optimiser, rate, steps, checkpoints, signal, onProgress },
      async prepare(step) {
        const batch = await sampler.draw(step);
        return { batch, pass: learner.passOver(batch, step) };
      },
      loss: ({ pass }) => pass.loss(),
      describeBatch: ({ batch }) => sampler.describe(batch, names),
      onStep({ step, loss, rate, batch: { batch }, outputs }) {
        sampler.feedBack?.(batch, outputs);
        if (!onStep && !stall) return undefined;
        const scores = learner.score(batch, outputs);
        stall?.add(scores.dice);
        return onStep?.(
          { step, steps, epoch: Math.ceil(step / stepsPerEpoch), loss, rate, ...scores },
          batch,
        );
      },
    });
    stall?.end();
    const metadata = await learner.describe();
    const card = { ...metadata.card, ...inheritedCard(from), preset: presetName, seed, cases: cases.length };
    const weights = await learner.network.readWeights();
    return withTrainingScans({ metadata: { ...metadata, card }, weights }, hashes, from);
  } finally {
    optimiser.dispose();
    learner.dispose();
  }
}

import type { Variable } from '@tensorflow/tfjs-core';
import { type ModelFile, withTrainingScans } from '@tomokit/model-file';
import { checkModel, inheritedCard, parseSettings } from '@tomokit/model-file/internal';
import { TomokitError } from '@tomokit/volume';
import { tracked, warning } from '@tomokit/volume/internal';
import { BestWeights, type ValidationCard, assignWeights, validationOf } from './best-weights.js';
import { type CohortOptions, type TrainingCase, checkTraining } from './cases.js';
import type { CheckpointStore } from './checkpoint.js';
import { type LengthOptions, countSteps, updatesFor } from './fit-config.js';
import { type MemoryOptions, hostShare, refuseBeyond } from './memory.js';
import type { FineTuning, Method, MethodTypes } from './method.js';
import { checkDuration } from './pipeline-checks.js';
import { prepareCase } from './prepare-case.js';
import { watchForStall } from './stall.js';
import { train } from './train.js';
import { loadValidation } from './validation-cases.js';
import type { ValidationScores } from './validation.js';

/** What `onStep` gets after each update, beside the Method's scores. */
export interface FitStep {
  /** From 1, as is `epoch`. */
  readonly step: number;
  readonly steps: number;
  readonly epoch: number;
  readonly loss: number;
  readonly rate: number;
  /** On the steps after which the validation cases were scored. */
  readonly validation?: ValidationScores;
}

/** The options of `fit`. */
export interface FitOptions<T extends MethodTypes> extends CohortOptions, LengthOptions, MemoryOptions {
  readonly config: T['config'];
  /** The config's name in the model card. Default `custom`. */
  readonly presetName?: string;
  /** A model to fine-tune. Of an ensemble, only the first member is used. */
  readonly from?: ModelFile;
  /** Saves the run as it goes, and resumes it. Resume with the same cases, in the same order, and the same options. */
  readonly checkpoints?: CheckpointStore;
  /** Cases that choose the best weights. They are scored whole, within about a tenth of the run's work. */
  readonly validation?: readonly TrainingCase<T['content']>[];
  /** Gets the best and the last model of a validated run. `fit` returns the one that the config keeps. */
  readonly onModels?: (models: { best: ModelFile; last: ModelFile }) => void;
  /**
   * Extends a finished run of `steps` steps, given its models and the same cases and options. Training goes
   * on from its last weights to step `to`, with a new optimiser and a schedule over the added steps.
   */
  readonly extend?: { steps: number; to: number; last: ModelFile; best?: ModelFile };
  readonly onStep?: (report: FitStep & T['scores'], batch: T['batch']) => void | Promise<void>;
}

/** The model before the first step, with the config and the cases that suit it. */
export async function startTraining<T extends MethodTypes>(
  method: Method<T>,
  cases: readonly TrainingCase<T['content']>[],
  options: FitOptions<T>,
): Promise<{
  start: ModelFile;
  config: T['config'];
  cases: readonly TrainingCase<T['content']>[];
  adapt?: FineTuning<T>['adapt'];
}> {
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
  return {
    start: { metadata, weights: tuning?.weights ?? weights },
    config,
    cases: adapted,
    adapt: tuning?.adapt?.bind(tuning),
  };
}

/**
 * Trains a Method's model on the active backend, from scratch or `from` another. Every case is checked and prepared
 * before the first step. The card lists the hash of each scan that was trained on, or that chose the best weights.
 */
export async function fit<T extends MethodTypes>(
  method: Method<T>,
  given: readonly TrainingCase<T['content']>[],
  options: FitOptions<T>,
): Promise<ModelFile> {
  const { start, config, cases, adapt } = await startTraining(method, given, options);
  const { seed = 0, presetName = 'custom', from, extend, signal, onProgress, onStep, onFinding } = options;
  if (extend && !(extend.to > extend.steps))
    throw new TomokitError(
      'bad-argument',
      `a run of ${extend.steps} steps cannot be extended to ${extend.to}`,
    );
  const [cohort, hashes]: [T['prepared'][], string[]] = [[], []];
  for await (const entry of tracked(cases, 'preparing cases', options))
    cohort.push(await prepareCase(method, entry, { ...options, config }, (hash) => hashes.push(hash)));
  const sampler = method.sample(cohort, config, options);
  const { stepsPerEpoch } = sampler;
  const steps = extend?.to ?? countSteps(config.training, { cases: cases.length, stepsPerEpoch }, options);
  const stepsDone = extend?.steps ?? 0;
  const span = { stepsDone, steps, count: validationOf(extend?.best)?.cases };
  const validation = await loadValidation(method, { ...options, ...span, config, adapt });

  const learner = method.learn(start, { config, cohort, sampler, steps, from, signal });
  const { variables: all, trainable: variables } = learner.network;
  const best = validation && new BestWeights(all, extend?.best);
  const { optimiser, rate } = updatesFor(variables, config.training, steps - stepsDone);
  const stall = onFinding && watchForStall(onFinding);
  const names = cases.map(({ name }) => name);

  async function readModel(own?: ValidationCard): Promise<ModelFile> {
    const metadata = await learner.describe();
    const facts = { preset: presetName, seed, cases: cases.length, ...(own && { validation: own }) };
    const card = { ...metadata.card, ...inheritedCard(from), ...facts };
    const model = { metadata: { ...metadata, card }, weights: await learner.network.readWeights() };
    return withTrainingScans(
      model,
      own?.weights === 'best' ? [...hashes, ...validation!.hashes] : hashes,
      from,
    );
  }

  try {
    if (extend) assignWeights(all, extend.last.weights);
    await train({
      variables,
      statistics: [all, best?.copies ?? {}]
        .flatMap(Object.values<Variable>)
        .filter((one) => !variables.includes(one)),
      extra: best ? best.beside(sampler.extra) : sampler.extra,
      prepareAhead: sampler.prepareAhead,
      rate: (step) => rate(step - stepsDone),
      checkpoints: validation ? validation.checkpoints : options.checkpoints,
      ...{ optimiser, steps, stepsDone, signal, onProgress },
      async prepare(step) {
        const batch = await sampler.draw(step);
        return { batch, pass: learner.passOver(batch, step) };
      },
      loss: ({ pass }) => pass.loss(),
      describeBatch: ({ batch }) => sampler.describe(batch, names),
      async onStep({ step, loss, rate, batch: { batch }, outputs }) {
        sampler.feedBack?.(batch, outputs);
        const round = validation?.rounds.includes(step) && {
          validation: await validation.score(await readModel()),
        };
        if (round) best!.offer({ step, scores: round.validation });
        if (!onStep && !stall) return;
        const scores = learner.score(batch, outputs);
        stall?.add(scores.dice);
        await onStep?.(
          { step, steps, epoch: Math.ceil(step / stepsPerEpoch), loss, rate, ...scores, ...round },
          batch,
        );
      },
    });
    stall?.end();
    if (!best) return await readModel();
    const cardOf = (weights: 'best' | 'last') => ({
      weights,
      cases: validation.count,
      ...best.rounds[weights]!,
    });
    const last = await readModel(cardOf('last'));
    best.restore();
    const models = { best: await readModel(cardOf('best')), last };
    options.onModels?.(models);
    return models[config.training.validation?.keep ?? 'best'];
  } finally {
    best?.dispose();
    optimiser.dispose();
    learner.dispose();
  }
}

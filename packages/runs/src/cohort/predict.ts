import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { getBackend } from '@tensorflow/tfjs-core';
import type { ResultRecord } from '@tomokit/datasets/node';
import {
  type ClaimedCase,
  type ResultRow,
  type TableKeeper,
  fingerprintOf,
  finishedRow,
  unfinishedRow,
} from '@tomokit/datasets/node/internal';
import { readCard } from '@tomokit/model-file';
import { predictionWork } from '@tomokit/models/work';
import { type AllowOptions, type Grid, voxelCount } from '@tomokit/volume';
import { aboutFile, availableMemoryBytes, awaitedLater } from '@tomokit/volume/internal';
import { type ReadOptions, readVolume } from '@tomokit/volume-io/node';
import { aboutScan } from '@tomokit/volume-io/node/internal';
import { describeFailure } from '../failure.js';
import { type Listeners, isWarning, note, progressOf, tell } from '../listeners.js';
import { methodOf } from '../methods/index.js';
import type { ModelChoices } from '../methods/method.js';
import { type StoredModel, readModel } from '../models.js';
import type { ExportOptions } from '../tasks/exports.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import { version } from '../version.js';
import { startHelper } from './helper.js';
import type { Input } from './inputs.js';
import type { TakeScan } from './read-ahead.js';
import { type CaseSetup, type OpenCase, stages } from './stages.js';

/** The outcome of one case. If `ok`, it also has the task's details, such as `detections` or `volumes`. */
export interface CaseOutcome {
  readonly case: string;
  /** The scan's path, or its pseudonym if it is DICOM. */
  readonly input?: string;
  readonly status: 'ok' | 'failed';
  /** True if an earlier run had already finished the case. */
  readonly skipped?: boolean;
  readonly summary?: string;
  readonly error?: string;
}

/** The options that `detect` and `segment` share. */
export interface CohortOptions
  extends Omit<ReadOptions, keyof Listeners>, AllowOptions, ExportOptions, Listeners {
  /** A model's path, or its name. */
  readonly model: string;
  /** The output folder, which gets `cohort.csv` and a subfolder for each case. */
  readonly out: string;
  /** Whether a worker thread reads and writes while the network runs. Default: true with 2 or more cores. */
  readonly overlap?: boolean;
  /** Called when each case ends. */
  readonly onCase?: (outcome: CaseOutcome, count: { done: number; total: number }) => void;
}

/** A model, and what a cohort's cases share. */
export interface Prediction {
  readonly model: StoredModel;
  readonly setup: CaseSetup;
  /** The paths of other volumes that the results depend on, such as a brain mask. */
  readonly inputs: readonly string[];
}

export async function preparePrediction(task: TaskName, given: CohortOptions): Promise<Prediction> {
  const model = await readModel(given.model, task, given, given as ModelChoices);
  const [predicting, results] = await Promise.all([tasks[task].predicting(), tasks[task].results()]);
  const isPlain = ([key, value]: [string, unknown]) => key !== 'signal' && typeof value !== 'function';
  const options = Object.fromEntries(Object.entries(given).filter(isPlain));
  const { settings, inputs = [], threshold } = predicting.identify(options);
  const volumes = await Promise.all(inputs.map((path) => readVolume(path)));
  const optional = results.optionalFiles?.(options) ?? {};
  const names = Object.keys(optional);
  const setup = {
    // The results of both segmentation tasks are stored as `organs`.
    ...{
      task: task === 'segmentation' ? 'organs' : task,
      out: given.out,
      options,
      threshold,
      model: { ...model, weights: {}, readFold: undefined },
    },
    channels: await aboutFile(model.path, async () => (await methodOf(model)).channelsOf?.(model)),
    takesSlices: (await methodOf(model)).takesSlices?.(model),
    fingerprint: fingerprintOf([version, model.sha256, settings], volumes),
    files: {
      always: results.files,
      asked: names.filter((name) => optional[name]),
      unasked: names.filter((name) => !optional[name]),
    },
  };
  return { model, setup, inputs };
}

/** Whether memory allows reading the next scan while this one, its results and their copies are held. */
const leavesRoom = ({ channels }: OpenCase) =>
  64 * channels.length * voxelCount(channels[0]) < availableMemoryBytes();

/**
 * Runs a model on cases, skipping finished ones and going on after failures. While the network runs on one
 * case, a worker thread writes the previous result and then reads the next scan.
 */
export async function predictCases(
  cases: readonly ClaimedCase<Input>[],
  { model, setup }: Prediction,
  options: Omit<CohortOptions, 'model' | 'out'> & { readonly takeScan?: TakeScan },
  table: Pick<TableKeeper, 'expectChange' | 'put'>,
): Promise<CaseOutcome[]> {
  const { signal, overlap = availableParallelism() > 1 } = options;
  const predicting = await tasks[setup.task].predicting();
  const openModel = () => aboutFile(model.path, () => predicting.open(model, setup.options));
  let predictor = await openModel();
  const card = readCard(model.metadata.card);
  if (card.intendedUse) note(options, 'intended-use', `${card.name ?? 'the model'}: ${card.intendedUse}`);
  const helper = overlap && cases.length > 1 ? startHelper() : undefined;
  const outcomes: CaseOutcome[] = [];

  async function conclude(entry: ClaimedCase<Input>, ending: Promise<ResultRecord>, skipped = false) {
    const { name, input } = entry;
    const record = await ending.catch((failure: unknown) => {
      signal?.throwIfAborted();
      return describeFailure(failure, input);
    });
    if (typeof record === 'string') {
      await table.put(unfinishedRow(entry, { task: setup.task, sha256: model.sha256 }, record));
      outcomes.push({ case: name, input, status: 'failed', error: record });
    } else {
      const { summary, details, findings } = record.result!;
      tell(options, findings.filter(isWarning), name);
      if (record.trainedOn) note(options, 'trained-on', `${name}: the model was trained on this scan`);
      await table.put(finishedRow(entry, record, skipped));
      outcomes.push({ case: name, input, status: 'ok', skipped, summary, ...{ ...details, findings } });
    }
    options.onCase?.(outcomes.at(-1)!, { done: outcomes.length, total: cases.length });
  }

  let announced: Promise<void> | undefined;
  /** Tells `onWork` the first scan's work times the cases left. A new backend needs the model reopened. */
  async function announce(scan: Grid, left: number) {
    const before = getBackend();
    await options.onWork?.(await predictionWork(model, scan, left));
    if (getBackend() === before) return;
    predictor.dispose();
    predictor = await openModel();
  }

  async function find({ name, image }: Input, { channels, earlier, findings }: OpenCase, index: number) {
    // A damaged file of the earlier result only means that the network has to run again.
    const recalled =
      earlier && (await predictor.recall(channels[0], join(setup.out, name), earlier).catch(() => {}));
    if (recalled) return recalled;
    await (announced ??= announce(channels[0], cases.length - index));
    const progress = progressOf(options, cases.length > 1 ? `${name} (${index + 1}/${cases.length})` : name);
    const found = await aboutScan(image, () => predictor.predict(channels, progress), setup.options);
    return { ...found, findings: [...findings, ...found.findings] };
  }

  let ahead: ReturnType<typeof stages.read> | undefined;
  let behind: Promise<void> | undefined;

  /** Reads and predicts a case. `ending` is the writing of its results, which may still be under way. */
  async function advance(entry: Input, i: number) {
    const reading = ahead ?? stages.read(entry, setup, signal, options.takeScan);
    ahead = undefined;
    const open = await reading;
    const beside = 'record' in open || leavesRoom(open) ? helper : undefined;
    if (beside && i + 1 < cases.length) ahead = awaitedLater(beside.read(cases[i + 1], setup));
    if ('record' in open) {
      for (const file of open.edited)
        note(
          options,
          'edited',
          `${entry.name}: ${file} has been changed, and is kept. The figures are the model's`,
        );
      return { ending: Promise.resolve(open.record), skipped: true };
    }
    const found = await find(entry, open, i);
    await behind;
    await table.expectChange(entry.name);
    return {
      ending: awaitedLater((beside ?? stages).write(entry, setup, { ...open, found }, signal)),
      skipped: false,
    };
  }

  try {
    for (const [i, entry] of cases.entries()) {
      signal?.throwIfAborted();
      const { ending, skipped } = await advance(entry, i).catch((error: Error) => ({
        ending: awaitedLater(Promise.reject<ResultRecord>(error)),
        skipped: false,
      }));
      await behind;
      behind = awaitedLater(conclude(entry, ending, skipped));
      if (!ahead) await behind;
    }
  } finally {
    await behind?.catch(() => {});
    await helper?.close();
    predictor.dispose();
  }
  return outcomes;
}

/** The results of one job's cases. The gathering step writes the rows into `cohort.csv`. */
export interface CohortShare {
  readonly rows: ResultRow[];
  readonly outcomes: CaseOutcome[];
}

export async function predictShare(
  cases: readonly Input[],
  prediction: Prediction,
  options: Omit<CohortOptions, 'model' | 'out'>,
): Promise<CohortShare> {
  const rows: ResultRow[] = [];
  const outcomes = await predictCases(cases, prediction, options, {
    expectChange: () => Promise.resolve(),
    put: ({ row }) => Promise.resolve(void rows.push(row)),
  });
  return { rows, outcomes };
}

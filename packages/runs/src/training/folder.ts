import { existsSync } from 'node:fs';
import { access, constants, mkdir, rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { getBackend } from '@tensorflow/tfjs-core';
import { teachersOf } from '@tomokit/datasets/node/internal';
import { type ModelFile, readCard } from '@tomokit/model-file';
import type { Assignment } from '@tomokit/experiments';
import { writeSplit } from '@tomokit/experiments/node';
import type { Checkpoint } from '@tomokit/training';
import { type FolderLock, lockFolder, openDiskCache, openDiskCheckpoints } from '@tomokit/training/node';
import { validationOf } from '@tomokit/training/internal';
import { TomokitError } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import {
  fileIdentity,
  fileSystemError,
  writeFileAtomically,
  writeFilesAtomically,
} from '@tomokit/volume/node/internal';
import { protectOthersFiles } from '../files.js';
import { type Listeners, tell } from '../listeners.js';
import { readModel, writeModel } from '../models.js';
import { version } from '../version.js';
import { configSchema, formatConfig } from './config-file.js';
import { openCurves } from './curves.js';
import { readExtension } from './extension.js';
import { runFiles } from './files.js';
import { isOthersLog, openRunLog } from './log.js';
import { type RunIdentity, type RunRecord, readRunRecord, writeRunRecord } from './record.js';
import type { CheckedCase, Trainer } from './trainer.js';
import { describeScores } from './validation.js';

export async function lockRun(out: string, signal?: AbortSignal): Promise<FolderLock> {
  try {
    await mkdir(out, { recursive: true });
    await access(out, constants.W_OK);
    return await lockFolder(out, { signal });
  } catch (error) {
    throw error === signal?.reason ? error : fileSystemError('write', out, error);
  }
}

/** The record of the run in a folder, if it has finished or can resume. One with no checkpoint is ignored. */
export async function earlierRun(out: string): Promise<RunRecord | undefined> {
  const files = runFiles(out);
  const record = await readRunRecord(files.record);
  if (record?.extension && !record.result) return record;
  if (existsSync(files.model)) {
    if (record?.result && record.result.sha256 === (await readModel(files.model)).sha256) return record;
    if (!record || record.result || !existsSync(files.checkpoint)) {
      const message = 'an earlier run left this model: remove it, or choose another --out';
      throw new TomokitError('bad-argument', message, { file: files.model });
    }
  }
  const log = (await isOthersLog(files.metrics)) ? [files.metrics] : [];
  protectOthersFiles(
    [files.checkpoint, files.config, files.schema, files.curves, files.best, files.last, ...log],
    files.record,
  );
  return record && existsSync(files.checkpoint) ? { ...record, result: undefined } : undefined;
}

export interface RunWork extends RunIdentity, Pick<RunRecord, 'presets' | 'validates'>, Listeners {
  readonly out: string;
  readonly seed: number;
  readonly checkpointSeconds?: number;
  readonly trainer: Trainer;
  readonly entries: readonly CheckedCase[];
  /** The split, if a fold is trained, and the file that it came from, if any. */
  readonly split?: Assignment;
  readonly splitFile?: string;
  readonly lock: FolderLock;
  readonly earlier?: RunRecord;
  /** When this call began, by `performance.now()`. */
  readonly startMs: number;
}

async function recordStart(work: RunWork, step: number): Promise<RunRecord> {
  const { settings, presets, cases, validates, trainer, earlier: { starts = [], extension } = {} } = work;
  const files = runFiles(work.out);
  const start = {
    at: new Date().toISOString(),
    step,
    tomokit: version,
    node: process.version,
    backend: getBackend(),
  };
  if (step > 0) work.onStatus?.(`Resuming after step ${step}`);
  for (const key of ['tomokit', 'backend'] as const) {
    const was = starts.at(-1)?.[key] ?? start[key];
    if (was !== start[key])
      tell(work, [warning('other-rounding', `this run last used ${key} ${was}, so rounding may differ now`)]);
  }
  const record = { settings, presets, cases, validates, extension, starts: [...starts, start] };
  const { split, splitFile = '' } = work;
  const savesSplit = split && fileIdentity(splitFile) !== fileIdentity(files.split);
  if (savesSplit) protectOthersFiles([files.split], files.record);
  await writeRunRecord(files.record, record);
  if (savesSplit) await writeSplit(files.split, split);
  const heading = [
    `yaml-language-server: $schema=${basename(files.schema)}`,
    'A record of this run. Edits here have no effect.',
  ];
  await writeFilesAtomically([
    [files.config, formatConfig(trainer.recipe, trainer.schema, heading)],
    [files.schema, `${JSON.stringify(configSchema(trainer.schema), null, 2)}\n`],
  ]);
  return record;
}

/** Returns a function that adds provenance to a model's card: model-made labels, and the starting model. */
async function cardCompleter({ entries, cases, trainer }: RunWork): Promise<(model: ModelFile) => ModelFile> {
  const trained = entries.filter((_, i) => !cases[i].validation);
  const taught = (await teachersOf(trained)).map(({ name, licence, cases }) => ({
    name: `Labels by ${name}`,
    use: `${cases} of ${trained.length} training cases are model-labelled`,
    terms: licence,
  }));
  return ({ metadata, weights }) => {
    // The order of the keys is part of the file's hash.
    const { trainingScans, ...fields }: { trainingScans?: unknown } = metadata.card;
    const data = taught.length > 0 && { data: [...(readCard(fields).data ?? []), ...taught] };
    const card = { ...fields, ...data, fineTunedFrom: trainer.from?.sha256, trainingScans };
    return { metadata: { ...metadata, card }, weights };
  };
}

/** Trains from the folder's checkpoint, or from the start, up to the model file. */
export async function advanceRun(work: RunWork): Promise<NonNullable<RunRecord['result']>> {
  const { out, seed, trainer, lock, signal, onProgress, onFinding } = work;
  const files = runFiles(out);
  const disk = openDiskCheckpoints(files.checkpoint, { everySeconds: work.checkpointSeconds });
  // Loaded now, so that damage shows before the cases are prepared. Training pops it, which frees it.
  const unused = [await disk.load()];
  const extend = work.earlier?.extension && (await readExtension(out, work.earlier.extension));
  const savedStep = unused[0]?.step ?? extend?.steps ?? 0;
  await work.onWork?.(await trainer.work(work.entries));
  lock.check();
  const record = await recordStart(work, savedStep);
  const log = await openRunLog(out, savedStep, record.starts[0].at);
  const originMs = work.startMs - 1000 * (log.records.at(-1)?.seconds ?? 0);
  const secondsSoFar = () => Math.round(performance.now() - originMs) / 1000;

  const curves = openCurves(files.curves, log.records);
  const checkpoints = {
    ...disk,
    load: () => Promise.resolve(unused.pop()),
    async save(checkpoint: Checkpoint) {
      lock.check();
      log.flush();
      await disk.save(checkpoint);
      await curves.update();
    },
  };
  const cache = openDiskCache(out);
  let models: Record<'best' | 'last', ModelFile> | undefined;
  const model = await trainer
    .train(work.entries, {
      ...{ out, seed, hashes: work.cases, cache, checkpoints, extend, signal, onProgress, onFinding },
      onModels: (both) => (models = both),
      async onStep(step) {
        lock.check();
        log.add({ ...step, seconds: secondsSoFar() });
        if (!step.validation) return;
        work.onStatus?.(`Validation after step ${step.step}: ${describeScores(step.validation)}`);
        await curves.update();
      },
    })
    .finally(() => cache.close());

  const complete = await cardCompleter(work);
  lock.check();
  log.flush();
  const kept = validationOf(model);
  if (kept) {
    const other = kept.weights === 'best' ? 'last' : 'best';
    await writeModel(files[other], complete(models![other]), writeFileAtomically);
  }
  const { sha256 } = await writeModel(files.model, complete(model), extend && writeFileAtomically);
  const ending =
    kept && `The model has the ${kept.weights} weights, of step ${kept.step}: ${describeScores(kept.scores)}`;
  if (ending) work.onStatus?.(ending);
  await curves.finish(ending);
  const { step: steps = savedStep, loss: lastLoss = 0 } = log.records.at(-1) ?? {};
  const result = { sha256, steps, lastLoss, seconds: secondsSoFar() };
  await writeRunRecord(files.record, { ...record, result });
  for (const path of [files.checkpoint, `${files.checkpoint}.tmp`]) await rm(path, { force: true });
  return result;
}

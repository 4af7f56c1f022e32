import { join } from 'node:path';
import type { ResultRecord } from '@tomokit/datasets/node';
import type { ClaimedCase, ResultRow, TableKeeper } from '@tomokit/datasets/node/internal';
import { type Finding, type TaskOptions, assertFitForModel } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { lockFolder } from '@tomokit/volume/node/internal';
import { describeFailure } from '../failure.js';
import { withInterrupts } from '../interrupts.js';
import type { StoredModel } from '../models.js';
import { printFindings, printNote } from '../output.js';
import { formatDuration, withProgress } from '../progress.js';
import { readOptions } from '../scan-options.js';
import { version } from '../version.js';
import { claimCohort, listCohort } from './claim.js';
import { type Input, isWarning } from './inputs.js';
import type { CaseOutcome } from './outcomes.js';
import type { CohortOptions, Pipeline } from './pipeline.js';

type RunOptions = Omit<CohortOptions, 'model'> & Pick<TaskOptions, 'signal'>;
type Entry = ClaimedCase<Input>;

/** Loads the model, and gives the function that brings one case's folder up to date. */
async function openRun(
  pipeline: Pipeline<string>,
  model: StoredModel,
  options: RunOptions,
  beforeChange: TableKeeper['expectChange'],
) {
  const { readVolume } = await import('@tomokit/volume-io/node');
  const { aboutScan } = await import('@tomokit/volume-io/node/internal');
  const { readCard } = await import('@tomokit/model-file');
  const results = await import('@tomokit/datasets/node/internal');
  const { files: names, settings, threshold, inputs = [] } = pipeline;
  const { out, signal } = options;
  const ofRun = results.fingerprintOf(
    [version, model.sha256, settings],
    await Promise.all(inputs.map((path) => readVolume(path))),
  );
  const predictor = await aboutFile(model.path, () => pipeline.open(model));
  const card = readCard(model.metadata.card);
  if (card.intendedUse) printNote(`note: ${card.name ?? 'the model'}: ${card.intendedUse}`);

  async function finish(
    { name, image, input }: Input,
    label: string,
  ): Promise<{ record: ResultRecord; skipped: boolean }> {
    const folder = join(out, name);
    const ofHeader: Finding[] = [];
    const reading = { ...readOptions(options), signal };
    const scan = await readVolume(image, { ...reading, onFinding: (finding) => ofHeader.push(finding) });
    await aboutScan(image, () => assertFitForModel(ofHeader, pipeline), reading);
    const fingerprint = results.fingerprintOf(ofRun, [scan]);
    await results.settleFiles(folder);
    const earlier = await results.readRecord(folder);
    const audit = earlier?.fingerprint === fingerprint && (await results.auditFiles(folder, earlier));
    const same = audit && audit.missing.length === 0 && earlier.result;
    if (same && earlier.threshold === threshold) {
      for (const file of audit.edited)
        printNote(`note: ${name}: ${file} has been changed, and is kept. The figures are the model's`);
      return { record: earlier, skipped: true };
    }
    await results.refuseLosses(folder, names, earlier);
    // A damaged file of the earlier result only means that the network has to run again.
    const revised = same && (await predictor.revise?.(scan, folder, same).catch(() => undefined));
    const { files, findings, ...rest } =
      revised ||
      (await withProgress(label, (progress) =>
        aboutScan(image, () => predictor.predict(scan, { ...progress, signal }), reading),
      ));
    const result = { ...rest, findings: revised ? findings : [...ofHeader, ...findings] };
    await beforeChange(name);
    const made = { name, scan, image, input, model, files, fingerprint, threshold, result };
    return { record: await results.writeCase(out, made, { signal }), skipped: false };
  }
  return { finish, dispose: () => predictor.dispose() };
}

/** Runs a model on cases, past any that fail or are finished. */
async function predictCases(
  cases: readonly Entry[],
  pipeline: Pipeline<string>,
  model: StoredModel,
  options: RunOptions,
  table: Pick<TableKeeper, 'expectChange' | 'put'>,
): Promise<CaseOutcome[]> {
  const { finishedRow, unfinishedRow } = await import('@tomokit/datasets/node/internal');
  const run = await openRun(pipeline, model, options, table.expectChange);

  async function attempt(entry: Entry, label: string): Promise<CaseOutcome> {
    const { name, input } = entry;
    const ending = await run.finish(entry, label).catch((failure: unknown) => {
      options.signal?.throwIfAborted();
      return describeFailure(failure, input);
    });
    if (typeof ending === 'string') {
      if (cases.length > 1) printNote(`error: ${name}: ${ending}`);
      await table.put(unfinishedRow(entry, model, ending));
      return { case: name, input, status: 'failed', error: ending };
    }
    const { record, skipped } = ending;
    const { summary, details, findings } = record.result!;
    printFindings(name, findings.filter(isWarning));
    if (record.trainedOn) printNote(`note: ${name}: the model was trained on this scan`);
    await table.put(finishedRow(entry, record, skipped));
    return { case: name, input, status: 'ok', skipped, summary, ...{ ...details, findings } };
  }

  const outcomes: CaseOutcome[] = [];
  try {
    let [computed, computingMs] = [0, 0];
    for (const [done, entry] of cases.entries()) {
      const startMs = performance.now();
      const place = `${done + 1}/${cases.length}`;
      options.signal?.throwIfAborted();
      const outcome = await attempt(entry, cases.length > 1 ? `${entry.name} (${place})` : entry.name);
      outcomes.push(outcome);
      if (outcome.skipped !== false) continue;
      computingMs += performance.now() - startMs;
      const leftMs = (computingMs / ++computed) * (cases.length - done - 1);
      if (leftMs > 10_000) printNote(`${place} scans done, about ${formatDuration(leftMs)} left`);
    }
  } finally {
    run.dispose();
  }
  return outcomes;
}

/** Runs a model on scans and data sets, as the only run in its folder. */
export async function predictCohort(
  paths: readonly string[],
  pipeline: Pipeline<string>,
  options: CohortOptions,
): Promise<CaseOutcome[]> {
  const { keepTable } = await import('@tomokit/datasets/node/internal');
  const cohort = await listCohort(paths, pipeline, options);
  return withInterrupts(async (signal) => {
    const lock = await lockFolder(options.out, { signal });
    try {
      const { cases, rowCount } = await claimCohort(cohort, pipeline, options);
      const table = keepTable(options.out, cases, rowCount);
      const expectChange = (name: string) => (lock.check(), table.expectChange(name));
      const run = predictCases(
        cases,
        pipeline,
        cohort.model,
        { ...options, signal },
        { ...table, expectChange },
      );
      return await run.finally(table.flush);
    } finally {
      await lock.release();
    }
  });
}

export interface CohortShare {
  readonly rows: ResultRow[];
  readonly outcomes: CaseOutcome[];
}

/** Runs a model on some of a folder's cases, beside other tasks. Its rows are for whoever gathers them. */
export async function predictShare(
  cases: readonly Input[],
  pipeline: Pipeline<string>,
  model: StoredModel,
  options: RunOptions,
): Promise<CohortShare> {
  const rows: ResultRow[] = [];
  const outcomes = await predictCases(cases, pipeline, model, options, {
    expectChange: () => Promise.resolve(),
    put: ({ row }) => Promise.resolve(void rows.push(row)),
  });
  return { rows, outcomes };
}

import { join } from 'node:path';
import type { Cell } from '@tomokit/annotations';
import {
  type AllowOptions,
  type Finding,
  type TaskOptions,
  TomokitError,
  type Volume,
  assertFitForModel,
} from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { describeFailure } from '../failure.js';
import type { StoredModel } from '../models.js';
import type { TaskName } from '../options.js';
import { countOf, printFindings, printNote, printResult } from '../output.js';
import { formatDuration, withProgress } from '../progress.js';
import { readOptions } from '../scan-options.js';
import { version } from '../version.js';
import {
  type CaseResult,
  type Content,
  fingerprintOf,
  readFinished,
  removeResults,
  writeResults,
} from './case-folder.js';
import { claimCohort } from './claim.js';
import { type Input, folderKey, isWarning } from './inputs.js';
import { type CohortRow, tableIn, writeCohortTable } from './table.js';

export interface Prediction<File extends string> extends CaseResult {
  readonly files: Record<File, Content>;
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
  revise?(scan: Volume, folder: string, earlier: CaseResult): Promise<Prediction<File>>;
  dispose(): void;
}

export type CohortOptions = Parameters<typeof readOptions>[0] & {
  readonly model: string;
  readonly out: string;
};

export interface CaseOutcome {
  readonly case: string;
  readonly input: string;
  readonly status: 'ok' | 'failed';
  /** An earlier run had finished it. */
  readonly skipped?: boolean;
  readonly summary?: string;
  readonly error?: string;
}

export function rowOf(
  { name, shown }: Input,
  { metadata, sha256 }: StoredModel,
  status: string,
  cells: Record<string, Cell> = {},
): CohortRow {
  return { ...cells, case: name, input: shown, task: metadata.task, status, model_sha256: sha256 };
}

/** The cell `trained_on`. A model that does not list its training scans has none. */
async function trainedOnCell(model: StoredModel, scan: Volume): Promise<Record<string, Cell>> {
  const trained = (await import('@tomokit/datasets/node')).wasTrainedOn(model, scan);
  return trained === undefined ? {} : { trained_on: trained ? 'yes' : 'no' };
}

type RunOptions = Omit<CohortOptions, 'model'> & Pick<TaskOptions, 'signal'>;

/** Runs a model on cases, past any that fail or are finished. `onRow` is called once the model has loaded, and with each new row. */
async function predictCases<File extends string>(
  cases: readonly Input[],
  pipeline: Pipeline<File>,
  model: StoredModel,
  options: RunOptions,
  onRow: (row?: CohortRow) => unknown,
): Promise<CaseOutcome[]> {
  const { readVolume } = await import('@tomokit/volume-io/node');
  const { aboutScan } = await import('@tomokit/volume-io/node/internal');
  const { readCard } = await import('@tomokit/model-file');
  const used = { sha256: model.sha256, card: readCard(model.metadata.card) };
  const { settings, threshold, inputs = [] } = pipeline;
  const { signal } = options;
  const ofRun = fingerprintOf(
    [version, model.sha256, settings],
    await Promise.all(inputs.map((path) => readVolume(path))),
  );
  const predictor = await aboutFile(model.path, () => pipeline.open(model));
  if (used.card.intendedUse) printNote(`note: ${used.card.name ?? 'the model'}: ${used.card.intendedUse}`);

  async function finish(entry: Input, label: string): Promise<CaseResult & { skipped: boolean }> {
    const folder = join(options.out, entry.name);
    const ofHeader: Finding[] = [];
    const scan = await readVolume(entry.image, {
      ...readOptions(options),
      onFinding: (finding) => ofHeader.push(finding),
    });
    assertFitForModel(ofHeader, pipeline);
    const fingerprint = fingerprintOf(ofRun, [scan]);
    const earlier = await readFinished(folder, pipeline.files, fingerprint);
    if (earlier && earlier.threshold === threshold) return { ...earlier.result, skipped: true };
    // A damaged file of the earlier result only means that the network has to run again.
    const revised =
      earlier && (await predictor.revise?.(scan, folder, earlier.result).catch(() => undefined));
    await onRow(rowOf(entry, model, 'pending'));
    await removeResults(folder, pipeline.files);
    const { files, findings, cells, ...rest } =
      revised ??
      (await withProgress(label, (progress) =>
        aboutScan(entry.image, () => predictor.predict(scan, { ...progress, signal })),
      ));
    const result = {
      ...rest,
      cells: { ...cells, ...(await trainedOnCell(model, scan)) },
      findings: revised ? findings : [...ofHeader, ...findings],
    };
    await writeResults(folder, files, { fingerprint, threshold, model: used, result });
    return { ...result, skipped: false };
  }

  async function attempt(entry: Input, label: string): Promise<[CohortRow, CaseOutcome]> {
    const { name, shown } = entry;
    try {
      const { cells, summary, details, findings, skipped } = await finish(entry, label);
      const warnings = findings.filter(isWarning);
      printFindings(name, warnings);
      if (cells.trained_on === 'yes') printNote(`note: ${name}: the model was trained on this scan`);
      const row = rowOf(entry, model, 'ok', {
        ...cells,
        warnings: warnings.map(({ message }) => message).join(' | '),
      });
      return [row, { case: name, input: shown, status: 'ok', skipped, summary, ...{ ...details, findings } }];
    } catch (failure) {
      signal?.throwIfAborted();
      const error = describeFailure(failure, shown);
      if (cases.length > 1) printNote(`error: ${name}: ${error}`);
      await removeResults(join(options.out, name), pipeline.files).catch(() => {});
      return [
        rowOf(entry, model, 'failed', { error }),
        { case: name, input: shown, status: 'failed', error },
      ];
    }
  }

  const outcomes: CaseOutcome[] = [];
  try {
    await onRow();
    let [computed, computingMs] = [0, 0];
    for (const [done, entry] of cases.entries()) {
      const startMs = performance.now();
      const place = `${done + 1}/${cases.length}`;
      signal?.throwIfAborted();
      const [row, outcome] = await attempt(entry, cases.length > 1 ? `${entry.name} (${place})` : entry.name);
      outcomes.push(outcome);
      await onRow(row);
      if (outcome.skipped !== false) continue;
      computingMs += performance.now() - startMs;
      const leftMs = (computingMs / ++computed) * (cases.length - done - 1);
      if (leftMs > 10_000) printNote(`${place} scans done, about ${formatDuration(leftMs)} left`);
    }
  } finally {
    predictor.dispose();
  }
  return outcomes;
}

/** Runs a model on scans and data sets. `cohort.csv` is true after every case. */
export async function predictCohort<File extends string>(
  paths: readonly string[],
  pipeline: Pipeline<File>,
  options: CohortOptions,
): Promise<CaseOutcome[]> {
  const { model, cases, rows } = await claimCohort(paths, pipeline, options);
  // An earlier row stays for as long as its results do.
  for (const entry of cases)
    if (!rows.has(folderKey(entry.name))) rows.set(folderKey(entry.name), rowOf(entry, model, 'pending'));
  return predictCases(cases, pipeline, model, options, (row) => {
    if (row) rows.set(folderKey(row.case), row);
    return writeCohortTable(tableIn(options.out), [...rows.values()]);
  });
}

export interface CohortShare {
  readonly rows: CohortRow[];
  readonly outcomes: CaseOutcome[];
}

/** Runs a model on some of a folder's cases, beside other tasks. Its rows are for whoever gathers them. */
export async function predictShare(
  cases: readonly Input[],
  pipeline: Pipeline<string>,
  model: StoredModel,
  options: RunOptions,
): Promise<CohortShare> {
  const rows = new Map<string, CohortRow>();
  const outcomes = await predictCases(
    cases,
    pipeline,
    model,
    options,
    (row) => row && rows.set(row.case, row),
  );
  return { rows: [...rows.values()], outcomes };
}

/** Throws if any case failed. */
export function assertAllDone(outcomes: readonly CaseOutcome[]): void {
  const failed = outcomes.filter(({ status }) => status === 'failed');
  if (failed.length === 0) return;
  const names = failed.map((outcome) => outcome.case).join(', ');
  const listing = `${failed.length} of ${countOf(outcomes.length, 'scan')} failed: ${names}`;
  throw new TomokitError('bad-input', outcomes.length === 1 ? failed[0].error! : listing);
}

export function reportCohort(cases: readonly CaseOutcome[], options: { out: string; json?: boolean }): void {
  const table = tableIn(options.out);
  const lines = cases.map(
    ({ case: name, summary = 'failed', skipped }) =>
      `${name}: ${summary}${skipped ? ' (skipped: finished earlier)' : ''}`,
  );
  printResult(options, { out: options.out, table, cases }, [...lines, `Wrote ${table}`]);
  assertAllDone(cases);
}

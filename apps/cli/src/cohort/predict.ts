import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Cell } from '@tomokit/annotations';
import { type Finding, type TaskOptions, TomokitError, type Volume, aboutFile } from '@tomokit/volume';
import { describeFailure } from '../failure.js';
import { fileIdentity, protectInputs } from '../files.js';
import { type StoredModel, readModel } from '../models.js';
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
  recordFile,
  removeResults,
  writeResults,
} from './case-folder.js';
import { type Input, folderKey, isWarning, listCases } from './inputs.js';
import { type CohortRow, readCohortTable, writeCohortTable } from './table.js';

export interface Prediction<File extends string> extends CaseResult {
  readonly files: Record<File, Content>;
}

/** What `detect` and `segment` each bring. */
export interface Pipeline<File extends string> {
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

/** Results are replaced only by results for the same scan. */
function protectResults({ image, shown }: Input, files: string[], earlier: CohortRow | undefined): void {
  const file = files.find((file) => existsSync(file));
  const isSame = earlier && (earlier.input === shown || fileIdentity(earlier.input) === fileIdentity(image));
  if (file === undefined || isSame) return;
  const origin = earlier
    ? `is a result for another scan, ${earlier.input}`
    : 'is not a result listed in cohort.csv';
  throw new TomokitError('bad-argument', `this ${origin}: remove its folder, or choose another --out`, {
    file,
  });
}

/** Checks that the run can lose nothing, and gives the rows of `cohort.csv` as they stand. */
async function claimOutputs(
  cases: readonly Input[],
  inputs: readonly string[],
  { task, files }: Pipeline<string>,
  out: string,
): Promise<Map<string, CohortRow>> {
  const outputsOf = ({ name }: Input) => [...files, recordFile].map((file) => join(out, name, file));
  protectInputs(inputs, [tableIn(out), ...cases.flatMap(outputsOf)]);
  const rows = await readCohortTable(tableIn(out));
  if ([...rows.values()].some((row) => row.task !== task)) {
    throw new TomokitError('bad-argument', 'this holds results of another task: choose another --out', {
      file: out,
    });
  }
  for (const entry of cases) protectResults(entry, outputsOf(entry), rows.get(folderKey(entry.name)));
  return rows;
}

const tableIn = (out: string): string => join(out, 'cohort.csv');

/** Runs a model on scans and data sets, past any that fail or are finished. `cohort.csv` is true after every case. */
export async function predictCohort<File extends string>(
  paths: readonly string[],
  pipeline: Pipeline<File>,
  options: CohortOptions,
): Promise<CaseOutcome[]> {
  const { aboutScan, readVolume } = await import('@tomokit/volume-io/node');
  const { task, settings, threshold, inputs = [] } = pipeline;
  const model = await readModel(options.model, task);
  const { cases, files } = await listCases(paths, readOptions(options));
  const rows = await claimOutputs(cases, [model.path, ...inputs, ...files], pipeline, options.out);
  const ofRun = fingerprintOf(
    [version, model.sha256, settings],
    await Promise.all(inputs.map((path) => readVolume(path))),
  );
  const predictor = await aboutFile(model.path, () => pipeline.open(model));

  const record = ({ name, shown }: Input, status: string, cells: Record<string, Cell> = {}) =>
    rows.set(folderKey(name), {
      ...cells,
      case: name,
      input: shown,
      task,
      status,
      model_sha256: model.sha256,
    });
  const save = () => writeCohortTable(tableIn(options.out), [...rows.values()]);

  async function finish(entry: Input, label: string): Promise<CaseResult & { skipped: boolean }> {
    const folder = join(options.out, entry.name);
    const ofHeader: Finding[] = [];
    const scan = await readVolume(entry.image, {
      ...readOptions(options),
      onFinding: (finding) => ofHeader.push(finding),
    });
    const fingerprint = fingerprintOf(ofRun, [scan]);
    const earlier = await readFinished(folder, pipeline.files, fingerprint);
    if (earlier && earlier.threshold === threshold) return { ...earlier.result, skipped: true };
    // A damaged file of the earlier result only means that the network has to run again.
    const revised =
      earlier && (await predictor.revise?.(scan, folder, earlier.result).catch(() => undefined));
    record(entry, 'pending');
    await save();
    await removeResults(folder, pipeline.files);
    const { files, findings, ...rest } =
      revised ??
      (await withProgress(label, (progress) =>
        aboutScan(entry.image, () => predictor.predict(scan, progress)),
      ));
    const result = { ...rest, findings: revised ? findings : [...ofHeader, ...findings] };
    await writeResults(folder, files, { fingerprint, threshold, result });
    return { ...result, skipped: false };
  }

  async function attempt(entry: Input, label: string): Promise<CaseOutcome> {
    const { name, shown } = entry;
    try {
      const { cells, summary, details, findings, skipped } = await finish(entry, label);
      const warnings = findings.filter(isWarning);
      printFindings(name, warnings);
      record(entry, 'ok', { ...cells, warnings: warnings.map(({ message }) => message).join(' | ') });
      return { case: name, input: shown, status: 'ok', skipped, summary, ...{ ...details, findings } };
    } catch (failure) {
      const error = describeFailure(failure, shown);
      if (cases.length > 1) printNote(`error: ${name}: ${error}`);
      await removeResults(join(options.out, name), pipeline.files).catch(() => {});
      record(entry, 'failed', { error });
      return { case: name, input: shown, status: 'failed', error };
    }
  }

  const outcomes: CaseOutcome[] = [];
  try {
    // An earlier row stays for as long as its results do.
    for (const entry of cases) if (!rows.has(folderKey(entry.name))) record(entry, 'pending');
    await save();
    let [computed, computingMs] = [0, 0];
    for (const [done, entry] of cases.entries()) {
      const startMs = performance.now();
      const place = `${done + 1}/${cases.length}`;
      outcomes.push(await attempt(entry, cases.length > 1 ? `${entry.name} (${place})` : entry.name));
      await save();
      if (outcomes[done].skipped !== false) continue;
      computingMs += performance.now() - startMs;
      const leftMs = (computingMs / ++computed) * (cases.length - done - 1);
      if (leftMs > 10_000) printNote(`${place} scans done, about ${formatDuration(leftMs)} left`);
    }
  } finally {
    predictor.dispose();
  }
  return outcomes;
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

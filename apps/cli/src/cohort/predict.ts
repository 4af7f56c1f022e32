import { existsSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Cell } from '@tomokit/annotations';
import type { Case } from '@tomokit/datasets';
import {
  type Finding,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  aboutFile,
} from '@tomokit/volume';
import { explain } from '../failure.js';
import { fileIdentity, protectInputs } from '../files.js';
import { type StoredModel, readModel } from '../models.js';
import type { TaskName } from '../options.js';
import { countOf, printFindings, printNote, printResult } from '../output.js';
import { formatDuration, withProgress } from '../progress.js';
import { folderKey, isWarning, listCases } from './inputs.js';
import { type CohortRow, readCohortTable, writeCohortTable } from './table.js';

export interface Prediction<File extends string> {
  readonly files: Record<File, Volume | LabelMap | Uint8Array | string>;
  /** The result as cells of cohort.csv, as a line of text, and for `--json`. */
  readonly cells: Record<string, Cell>;
  readonly summary: string;
  readonly details: object;
  readonly findings: readonly Finding[];
}

/** What `detect` and `segment` each bring. */
export interface Pipeline<File extends string> {
  readonly task: TaskName;
  readonly files: readonly File[];
  open(model: StoredModel): Promise<Predictor<File>>;
}

interface Predictor<File extends string> {
  predict(scan: Volume, task: TaskOptions): Promise<Prediction<File>>;
  dispose(): void;
}

export interface CohortOptions {
  readonly model: string;
  readonly out: string;
}

export interface CaseOutcome {
  readonly case: string;
  readonly input: string;
  readonly status: 'ok' | 'failed';
  readonly summary?: string;
  readonly error?: string;
}

/** Results are replaced only by results for the same scan. */
function protectResults({ image }: Case, files: string[], earlier: CohortRow | undefined): void {
  const file = files.find((file) => existsSync(file));
  if (file === undefined || (earlier && fileIdentity(earlier.input) === fileIdentity(image))) return;
  const origin = earlier
    ? `is a result for another scan, ${earlier.input}`
    : 'is not a result listed in cohort.csv';
  throw new TomokitError('bad-argument', `this ${origin}: remove its folder, or choose another --out`, {
    file,
  });
}

async function removeResults(folder: string, files: readonly string[]): Promise<void> {
  if (!existsSync(folder)) return;
  for (const file of files) await rm(join(folder, file), { force: true });
  // It stays if the user keeps other files in it.
  await rmdir(folder).catch(() => {});
}

async function predictCase<File extends string>(
  image: string,
  folder: string,
  predictor: Predictor<File>,
  task: TaskOptions,
) {
  const { readVolume, readVolumeInfo, writeFileAtomically, writeVolume } =
    await import('@tomokit/volume-io/node');
  const header = await readVolumeInfo(image);
  const { files, findings, ...result } = await aboutFile(image, async () =>
    predictor.predict(await readVolume(image), task),
  );
  for (const [name, content] of Object.entries<Prediction<File>['files'][File]>(files)) {
    const path = join(folder, name);
    await (typeof content === 'string' || content instanceof Uint8Array
      ? writeFileAtomically(path, content)
      : writeVolume(path, content));
  }
  return { ...result, findings: [...header.findings, ...findings] };
}

/** Runs a model on scans and data sets, past any that fail. `cohort.csv` is true after every case. */
export async function predictCohort<File extends string>(
  paths: readonly string[],
  pipeline: Pipeline<File>,
  options: CohortOptions,
): Promise<CaseOutcome[]> {
  const { task } = pipeline;
  const model = await readModel(options.model, task);
  const { cases, files: inputs } = await listCases(paths);
  const table = join(options.out, 'cohort.csv');
  const outputsOf = ({ name }: Case) => pipeline.files.map((file) => join(options.out, name, file));
  protectInputs([model.path, ...inputs], [table, ...cases.flatMap(outputsOf)]);
  const rows = await readCohortTable(table);
  if ([...rows.values()].some((row) => row.task !== task)) {
    throw new TomokitError('bad-argument', 'this holds results of another task: choose another --out', {
      file: options.out,
    });
  }
  for (const entry of cases) protectResults(entry, outputsOf(entry), rows.get(folderKey(entry.name)));

  const record = ({ name, image }: Case, status: string, cells: Record<string, Cell> = {}) =>
    rows.set(folderKey(name), {
      ...cells,
      case: name,
      input: image,
      task,
      status,
      model_sha256: model.sha256,
    });
  const save = () => writeCohortTable(table, [...rows.values()]);

  const predictor = await aboutFile(model.path, () => pipeline.open(model));
  const outcomes: CaseOutcome[] = [];
  try {
    // An earlier row stays for as long as its results do.
    for (const entry of cases) if (!rows.has(folderKey(entry.name))) record(entry, 'pending');
    const startMs = performance.now();
    for (const [done, entry] of cases.entries()) {
      const { name, image } = entry;
      const folder = join(options.out, name);
      const label = cases.length > 1 ? `${name} (${done + 1}/${cases.length})` : name;
      record(entry, 'pending');
      await save();
      try {
        await removeResults(folder, pipeline.files);
        const { cells, summary, details, findings } = await withProgress(label, (progress) =>
          predictCase(image, folder, predictor, progress),
        );
        const warnings = findings.filter(isWarning);
        printFindings(name, warnings);
        record(entry, 'ok', { ...cells, warnings: warnings.map(({ message }) => message).join(' | ') });
        outcomes.push({ case: name, input: image, status: 'ok', summary, ...{ ...details, findings } });
      } catch (failure) {
        const error = explain(failure) ?? String(failure);
        printNote(`error: ${name}: ${error}`);
        await removeResults(folder, pipeline.files).catch(() => {});
        record(entry, 'failed', { error });
        outcomes.push({ case: name, input: image, status: 'failed', error });
      }
      await save();
      const leftMs = ((performance.now() - startMs) / (done + 1)) * (cases.length - done - 1);
      if (leftMs > 10_000)
        printNote(`${done + 1} of ${cases.length} scans done, about ${formatDuration(leftMs)} left`);
    }
  } finally {
    predictor.dispose();
  }
  return outcomes;
}

/** Throws if any case failed. */
export function assertAllDone(outcomes: readonly CaseOutcome[]): void {
  const failed = outcomes.filter(({ status }) => status === 'failed').length;
  if (failed) throw new TomokitError('bad-input', `${failed} of ${countOf(outcomes.length, 'scan')} failed`);
}

export function reportCohort(cases: readonly CaseOutcome[], options: { out: string; json?: boolean }): void {
  const table = join(options.out, 'cohort.csv');
  const lines = cases.map((outcome) => `${outcome.case}: ${outcome.summary ?? 'failed'}`);
  printResult(options, { out: options.out, table, cases }, [...lines, `Wrote ${table}`]);
  assertAllDone(cases);
}

import { createHash } from 'node:crypto';
import type { Case, Dataset, ReferenceColumn } from '@tomokit/datasets';
import type { Assignment } from '@tomokit/experiments';
import { type Finding, type TaskOptions, TomokitError, reportProgress, voxelCount } from '@tomokit/volume';
import { explain } from '@tomokit/runs/node/internal';
import { countOf, printFindings, printNote } from '../output.js';
import { type ReferenceOptions, datasetOptions } from './dataset-options.js';
import { isWarning } from '@tomokit/runs/node/internal';

export interface CaseChoice extends ReferenceOptions {
  /** The names of the cases to train on, whatever their split. Default: the data set's training cases. */
  readonly cases?: readonly string[];
  /** Holds out this fold, from 1, of the split that `crossval` makes with `folds` and `seed`, or of `splitFile`. */
  readonly fold?: number;
  readonly folds?: number;
  readonly splitFile?: string;
  readonly seed: number;
}

export interface ReferenceReader {
  /** The manifest's column that holds the reference. */
  readonly column: ReferenceColumn;
  /** `content` is all that training takes from it. `targets` is 0 if it marks nothing. */
  readReference(
    entry: Case,
  ): Promise<{ content: (string | Uint8Array)[]; targets: number; findings: Finding[] }>;
}

export interface CheckedCase extends Case {
  readonly voxels: number;
  readonly targets: number;
  readonly hashes: Pick<CaseHashes, 'grid' | 'reference'>;
}

/** SHA-256 of a scan's values, of its grid and of its reference. None depends on a file's name or date. */
export interface CaseHashes {
  readonly name: string;
  readonly scan: string;
  readonly grid: string;
  readonly reference: string;
}

const hashOf = (parts: readonly (string | Uint8Array)[]): string =>
  parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');

/** Runs `work` on every case, so that one error lists all the problems before the long work starts. */
async function onEvery<Entry extends Case, Result>(
  cases: readonly Entry[],
  stage: string,
  task: TaskOptions,
  work: (entry: Entry) => Promise<Result>,
): Promise<Result[]> {
  const [results, problems]: [Result[], string[]] = [[], []];
  for (const [done, entry] of cases.entries()) {
    await reportProgress(task, { stage, done, total: cases.length });
    try {
      results.push(await work(entry));
    } catch (error) {
      if (explain(error) === undefined) throw error;
      problems.push(`${entry.name}: ${explain(error)}`);
    }
  }
  if (problems.length === 0) return results;
  const lead = `${countOf(problems.length, 'case')} cannot be trained on:`;
  throw new TomokitError('bad-input', [lead, ...problems].join('\n  '));
}

const howToFill = {
  annotation: 'mark the scans as read in `tomokit view`, or name their point files or masks in a manifest',
  label: 'name their label maps in a manifest',
};

/** The cases to train on, and the names of those left out because `column` is empty. */
export async function chooseTrainingCases(
  dataset: string,
  { column }: ReferenceReader,
  choice: CaseChoice,
  task: TaskOptions = {},
): Promise<{ cases: Case[]; unread: string[]; split?: Assignment }> {
  const { selectTrainingCases } = await import('@tomokit/datasets');
  const { readDataset, surveyOrgans } = await import('@tomokit/datasets/node');
  const listed = await readDataset(dataset, await datasetOptions(choice));
  const { cases: all, findings: named = [] } =
    column === 'label' ? await surveyOrgans(listed.cases, task) : { cases: listed.cases };
  const refuse = (message: string) => new TomokitError('bad-input', message, { file: dataset });
  if (choice.cases) {
    const missing = new Set(choice.cases.map((name) => name.normalize()));
    const { namesOfCase } = await import('@tomokit/datasets/node/internal');
    const isAsked = (entry: Case) => namesOfCase(entry).some((name) => missing.delete(name.normalize()));
    const cases = all.filter((entry) => entry[column] && isAsked(entry));
    if (missing.size > 0) throw refuse(`these are not cases with a ${column}: ${[...missing].join(', ')}`);
    return { cases, unread: [] };
  }
  const { cases, unread, findings } = selectTrainingCases(all, column);
  const { fold, splitFile } = choice;
  const say = (own: readonly Finding[]) =>
    [...listed.findings, ...named, ...own].forEach(({ severity, message }) =>
      printNote(`${severity}: ${message}`),
    );
  if (cases.length === 0 && splitFile === undefined) {
    throw refuse(
      all.some((entry) => entry[column])
        ? 'every case with a reference is held out: mark some as train in the column "split", or name them with --only'
        : `no case has anything in the column "${column}", which this task trains on: ${howToFill[column]}`,
    );
  }
  if ((fold ?? splitFile) === undefined) {
    say(findings);
    if (cases.some((entry) => entry.fold !== undefined))
      printNote("note: all of the data set's folds are trained on; --fold holds one out");
    return { cases, unread };
  }
  const { chooseFold } = await import('@tomokit/experiments/node');
  const { train, split, findings: own } = await chooseFold(all, { ...choice, ...task, column });
  say(own);
  const holder = fold === undefined ? 'The split' : `Fold ${fold}`;
  printNote(`${holder} holds out ${split.size - train.length} of ${countOf(split.size, 'case')}`);
  return { cases: train, unread, split };
}

/** Reads every scan's header and every reference. */
export async function checkCases(
  cases: readonly Case[],
  reader: ReferenceReader,
  task: TaskOptions,
): Promise<CheckedCase[]> {
  const { readVolumeInfo } = await import('@tomokit/volume-io/node');
  return onEvery(cases, 'checking cases', task, async (entry) => {
    const info = await readVolumeInfo(entry.image, { prefer: entry.prefer });
    printFindings(entry.name, info.findings.filter(isWarning));
    const { content, targets, findings } = await reader.readReference(entry);
    printFindings(entry.name, findings);
    const hashes = { grid: hashOf([info.size.join(), [...info.affine].join()]), reference: hashOf(content) };
    return { ...entry, voxels: voxelCount(info), targets, hashes };
  });
}

/** Reads every scan whole. */
export async function hashCases(cases: readonly CheckedCase[], task: TaskOptions): Promise<CaseHashes[]> {
  const { scanHash } = await import('@tomokit/datasets/node');
  const { readVolume } = await import('@tomokit/volume-io/node');
  const names = new Map<string, string>();
  return onEvery(cases, 'reading scans', task, async ({ name, image, prefer, hashes }) => {
    const scan = scanHash(await readVolume(image, { prefer }));
    if (names.has(scan)) printNote(`warning: ${name}: its scan is a duplicate of that of ${names.get(scan)}`);
    else names.set(scan, name);
    return { name, scan, ...hashes };
  });
}

/** The chosen cases as a data set of which all are trained on: `--only` and a fold may name any split. */
export const asDataset = (cases: readonly Case[]): Dataset => ({
  cases: cases.map((entry) => ({ ...entry, split: undefined })),
});

/** Saves a pipeline hashing the scans again. */
export const withHashes = <Source>(sources: readonly Source[], hashes: readonly CaseHashes[]): Source[] =>
  sources.map((source, i) => ({ ...source, scanHash: hashes[i].scan }));

/** Up to `count` cases, in their order: the largest, one with something marked, and others of all sizes. */
export function fewOf(cases: readonly CheckedCase[], count: number): CheckedCase[] {
  const bySize = cases.toSorted((a, b) => b.voxels - a.voxels);
  const spread = Array.from({ length: count }, (_, i) => bySize[Math.floor((i * cases.length) / count)]);
  const marked = [...spread, ...cases].find(({ targets }) => targets > 0) ?? bySize[0];
  const chosen = [...new Set([marked, ...spread])].slice(0, count);
  return cases.filter((entry) => chosen.includes(entry));
}

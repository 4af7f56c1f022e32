import { createHash } from 'node:crypto';
import { type Case, selectTrainingCases } from '@tomokit/datasets';
import { type DatasetOptions, loadChannels, readDataset, scanHash } from '@tomokit/datasets/node';
import { checkOneChannel, namesOfCase } from '@tomokit/datasets/node/internal';
import type { Assignment } from '@tomokit/experiments';
import { chooseFold } from '@tomokit/experiments/node';
import { type Finding, TomokitError, reportProgress, voxelCount } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { readVolume, readVolumeInfo } from '@tomokit/volume-io/node';
import { explain } from '../failure.js';
import { type Listeners, countOf, isWarning, note, tell } from '../listeners.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import type { CaseHashes, CheckedCase } from './trainer.js';
import { type ValidationScope, ownValidation } from './validation.js';

/** The options that choose which cases of a data set are trained on. */
export interface CaseChoice extends DatasetOptions {
  /** The names of the cases to train on, whatever their split. Default: the data set's training cases. */
  readonly cases?: readonly string[];
  /** The fold to hold out, from 1: of `splitFile`, or of `crossval`'s split for `folds` and `seed`. */
  readonly fold?: number;
  readonly folds?: number;
  readonly splitFile?: string;
  /** The seed of every random draw. Default 0. */
  readonly seed?: number;
}

const hashOf = (parts: readonly (string | Uint8Array)[]): string =>
  parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');

/** Runs `work` on every case, so that one error lists all the problems before the long work starts. */
async function onEvery<Entry extends Case, Result>(
  cases: readonly Entry[],
  stage: string,
  listeners: Listeners,
  work: (entry: Entry) => Promise<Result>,
): Promise<Result[]> {
  const [results, problems]: [Result[], string[]] = [[], []];
  for (const [done, entry] of cases.entries()) {
    await reportProgress(listeners, { stage, done, total: cases.length });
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

/** The training and validation cases, and the names of those left out because they have no reference. */
export async function chooseTrainingCases(
  task: TaskName,
  dataset: string,
  choice: CaseChoice & ValidationScope & Listeners,
): Promise<{ cases: Case[]; validation: Case[]; unread: string[]; split?: Assignment }> {
  const [{ column }, training] = [tasks[task], await tasks[task].training()];
  const listed = await readDataset(dataset, choice);
  const { cases: all = listed.cases, findings: named = [] } =
    (await training.survey?.(listed.cases, choice)) ?? {};
  if (!tasks[task].isPlanned) tell(choice, checkOneChannel(listed.cases));
  const refuse = (message: string) => new TomokitError('bad-input', message, { file: dataset });
  const own = () => ownValidation(all, choice.studied).filter((entry) => entry[column]);
  if (choice.cases) {
    const missing = new Set(choice.cases.map((name) => name.normalize()));
    const isAsked = (entry: Case) => namesOfCase(entry).some((name) => missing.delete(name.normalize()));
    const cases = all.filter((entry) => entry[column] && isAsked(entry));
    if (missing.size > 0) throw refuse(`these are not cases with a ${column}: ${[...missing].join(', ')}`);
    return { cases, validation: choice.studied ? own() : [], unread: [] };
  }
  const { cases, unread, findings } = selectTrainingCases(all, column);
  const { fold, splitFile, seed = 0 } = choice;
  const say = (own: readonly Finding[]) => tell(choice, [...listed.findings, ...named, ...own]);
  if (cases.length === 0 && splitFile === undefined) {
    throw refuse(
      all.some((entry) => entry[column])
        ? 'every case with a reference is held out: mark some as train in the column "split", or name them with --only'
        : `no case has anything in the column "${column}", which this task trains on: ${training.howToMark}`,
    );
  }
  if ((fold ?? splitFile) === undefined) {
    say(findings);
    if (cases.some((entry) => entry.fold !== undefined))
      note(choice, 'all-folds', "all of the data set's folds are trained on; --fold holds one out");
    return { cases, validation: own(), unread };
  }
  const { train, split, findings: ofFold } = await chooseFold(all, { ...choice, seed, column });
  say(ofFold);
  const holder = fold === undefined ? 'The split' : `Fold ${fold}`;
  choice.onStatus?.(`${holder} holds out ${split.size - train.length} of ${countOf(split.size, 'case')}`);
  const validation = all.filter(({ name }) => split.get(name) === 'validation');
  return { cases: train, validation, unread, split };
}

/** Reads every scan's header and every reference. */
export async function checkCases(
  task: TaskName,
  cases: readonly Case[],
  listeners: Listeners,
): Promise<CheckedCase[]> {
  const reader = await tasks[task].training();
  return onEvery(cases, 'checking cases', listeners, async (entry) => {
    const info = await readVolumeInfo(entry.image, { prefer: entry.prefer, volume: entry.volume });
    tell(listeners, info.findings.filter(isWarning), entry.name);
    const { content, targets, kinds, findings } = await reader.readReference(entry);
    tell(listeners, findings, entry.name);
    const hashes = { grid: hashOf([info.size.join(), [...info.affine].join()]), reference: hashOf(content) };
    return { ...entry, voxels: voxelCount(info), targets, kinds, hashes };
  });
}

/** Reads and hashes every scan's voxels, and warns of duplicates. */
export async function hashCases(
  task: TaskName,
  cases: readonly CheckedCase[],
  listeners: Listeners,
): Promise<CaseHashes[]> {
  const names = new Map<string, string>();
  return onEvery(cases, 'reading scans', listeners, async (entry) => {
    const { name, image, prefer, volume, hashes } = entry;
    const channels = tasks[task].isPlanned
      ? await loadChannels(entry)
      : [await readVolume(image, { prefer, volume })];
    const each = channels.map(scanHash);
    const scan = each.length > 1 ? hashOf(each) : each[0];
    if (names.has(scan))
      tell(listeners, [warning('duplicate', `its scan is a duplicate of that of ${names.get(scan)}`)], name);
    else names.set(scan, name);
    return { name, scan, ...(each.length > 1 && { channels: each }), ...hashes };
  });
}

/** Up to `count` cases, in their order: the largest, one with something marked, and others of all sizes. */
export function fewOf(cases: readonly CheckedCase[], count: number): CheckedCase[] {
  const bySize = cases.toSorted((a, b) => b.voxels - a.voxels);
  const spread = Array.from({ length: count }, (_, i) => bySize[Math.floor((i * cases.length) / count)]);
  const marked = [...spread, ...cases].find(({ targets }) => targets > 0) ?? bySize[0];
  const chosen = [...new Set([marked, ...spread])].slice(0, count);
  return cases.filter((entry) => chosen.includes(entry));
}
